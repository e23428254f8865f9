#include <algorithm>
#include <ostream>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/explain/planned_call.hpp>

namespace reel {
namespace compiler {
namespace {

// From the first element to the end of the last, whatever the strides.
Index extent_in_bytes(const View& view) {
  Index last = 0;
  for (int axis = 0; axis < view.shape.rank(); ++axis)
    last += (view.shape[axis] - 1) * view.strides[axis];
  return view.shape.elements() == 0 ? 0 : (last + 1) * size_of(view.dtype);
}

std::string place_of(const Graph& graph, const Plan::Address& address, const View& view) {
  const Index output = address.base - std::ssize(graph.inputs);
  if (address.base < 0) return "constant";
  if (output < 0) return fmt::format("input {}", address.base);
  if (output < std::ssize(graph.outputs)) return fmt::format("output {}", output);
  return fmt::format("arena {}..{}", address.offset, address.offset + extent_in_bytes(view));
}

std::string op_of(const Step& step) {
  const auto* merged = step.as<MergedOp>();
  std::string name(step.op->name());
  if (!merged || !merged->body() || step.as<Tiled>()) return name;
  std::vector<std::string_view> seen;
  for (const Step& inner : merged->body()->steps) {
    if (std::ranges::count(seen, inner.op->name()) > 0) continue;
    name += fmt::format("{} {}", seen.empty() ? "" : ",", inner.op->name());
    seen.push_back(inner.op->name());
  }
  return name;
}

}  // namespace

PlannedCall describe_call(const Graph& graph, const Plan::Call& call) {
  PlannedCall described{.op = op_of(call.step), .text = to_string(graph, call.step)};
  for (std::size_t i = 0; i < call.views.size(); ++i) {
    described.places += i == call.step.inputs.size() ? " -> " : i > 0 ? ", " : "";
    described.places += place_of(graph, call.addresses[i], call.views[i]);
  }
  if (call.kernel.scratch_bytes > 0)
    described.places += fmt::format("; {} bytes of scratch", call.kernel.scratch_bytes);
  return described;
}

void visit_blocks(Plan::Call& call, const std::function<void(const Graph&, Plan&)>& visit) {
  const auto* tiled = call.step.as<Tiled>();
  if (!tiled) return;
  const Views views(call.views);
  const std::size_t inputs = call.step.inputs.size();
  call.kernel = tiled->bind(views.first(inputs), views.subspan(inputs),
                            [&](Plan& plan) { visit(*tiled->body(), plan); });
}

CompileOptions noting_passes(CompileOptions options, CompileTrace& trace) {
  options.on_pass = [&trace](std::string_view name, const Graph& graph) {
    trace.passes.push_back({std::string(name), std::ssize(graph.steps), to_string(graph)});
  };
  return options;
}

MemoryPlan describe_plan(const Program& program) {
  MemoryPlan described{.arena_bytes = program.plan().arena_bytes()};
  Plan plan = program.plan();
  for (Plan::Call& call : plan.calls()) {
    PlannedCall& outer = described.calls.emplace_back(describe_call(program.graph(), call));
    visit_blocks(call, [&](const Graph& body, const Plan& block) {
      if (!outer.inside.empty()) return;  // the last block differs only in length
      outer.block_arena_bytes = block.arena_bytes();
      for (const Plan::Call& inner : block.calls())
        outer.inside.push_back(describe_call(body, inner));
    });
  }
  return described;
}

}  // namespace compiler

std::ostream& operator<<(std::ostream& stream, const MemoryPlan& plan) {
  const auto print = [&](const PlannedCall& call, std::string_view indent) {
    stream << fmt::format("{0}{1}\n{0}  {2}\n", indent, call.text, call.places);
  };
  stream << fmt::format("Kernel calls: {}. Arena: {} bytes.\n", plan.calls.size(),
                        plan.arena_bytes);
  for (const PlannedCall& call : plan.calls) {
    print(call, "");
    if (call.inside.empty()) continue;
    stream << fmt::format("    Each block, with an arena of {} bytes:\n", call.block_arena_bytes);
    for (const PlannedCall& inner : call.inside) print(inner, "    ");
  }
  return stream;
}

std::ostream& operator<<(std::ostream& stream, const CompileTrace& trace) {
  for (const auto& [name, steps, graph] : trace.passes)
    stream << fmt::format("After {}. Steps: {}.\n{}\n", name, steps, graph);
  return stream << trace.plan;
}

}  // namespace reel
