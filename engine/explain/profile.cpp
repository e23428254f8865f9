// A profile replays a copy of the plan whose kernels are wrapped in clocks, so the real replay
// loop carries no test for it.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <ostream>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/explain/planned_call.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/tape.hpp>

namespace reel {
namespace compiler {
namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Adds the kernel's time to that of `call`, or of one of the calls inside it.
void add_clock(kernels::BoundKernel& kernel, PlannedCall& call, std::optional<std::size_t> inner) {
  kernel.run = [run = std::move(kernel.run), &call, inner](void* const* data) {
    double& seconds = (inner ? call.inside[*inner] : call).seconds;
    const Clock::time_point start = Clock::now();
    run(data);
    std::atomic_ref(seconds).fetch_add(seconds_since(start), std::memory_order_relaxed);
  };
}

// The clocks write into `described`, which must not move afterwards.
void add_clocks(const Graph& graph, Plan::Call& call, PlannedCall& described) {
  described = describe_call(graph, call);
  std::map<std::string, std::size_t> lines;  // a shorter last block shares those of a full one
  visit_blocks(call, [&](const Graph& body, Plan& block) {
    for (Plan::Call& inner : block.calls()) {
      PlannedCall line = describe_call(body, inner);
      const auto [entry, is_new] = lines.try_emplace(line.text, lines.size());
      if (is_new) described.inside.push_back(std::move(line));
      add_clock(inner.kernel, described, entry->second);
    }
  });
  add_clock(call.kernel, described, std::nullopt);
}

}  // namespace

Profile profile_program(const Program& program, const Leaves& arguments) {
  const Graph& graph = program.graph();
  Tensors operands;  // new state goes to outputs of its own, and is dropped
  for (const Tensor* leaf : arguments.tensors)
    operands.push_back(copy_of(leaf->view(), leaf->dtype()));
  for (const Type& type : graph.types(graph.outputs)) operands.push_back(Tensor::allocate(type));
  const std::shared_ptr<void> arena = kernels::allocate_storage(program.plan().arena_bytes());
  std::vector<void*> data;
  for (const Tensor& operand : operands) data.push_back(operand.contents().view.data);
  data.push_back(arena.get());

  Plan timed = program.plan();
  Profile profile{.calls = std::vector<PlannedCall>(timed.calls().size())};
  for (std::size_t i = 0; i < profile.calls.size(); ++i)
    add_clocks(graph, timed.calls()[i], profile.calls[i]);

  const Untaped untaped;
  program.plan().replay(data.data());  // the first run pays for fresh pages
  for (const auto start = Clock::now(); profile.replays < 3 || seconds_since(start) < 0.05;) {
    timed.replay(data.data());
    ++profile.replays;
  }
  const auto replays = static_cast<double>(profile.replays);
  const Clock::time_point start = Clock::now();
  for (Index i = 0; i < profile.replays; ++i) program.plan().replay(data.data());
  profile.seconds = seconds_since(start) / replays;
  for (PlannedCall& call : profile.calls) {
    call.seconds /= replays;
    for (PlannedCall& inner : call.inside) inner.seconds /= replays;
  }
  return profile;
}

}  // namespace compiler

std::vector<std::pair<std::string, double>> Profile::seconds_by_op() const {
  std::map<std::string, double> totals;
  for (const PlannedCall& call : calls) {
    if (call.inside.empty()) totals[call.op] += call.seconds;
    for (const PlannedCall& inner : call.inside) totals[inner.op] += inner.seconds;
  }
  std::vector<std::pair<std::string, double>> sorted(totals.begin(), totals.end());
  std::ranges::sort(sorted, {}, [](const auto& entry) { return -entry.second; });
  return sorted;
}

std::ostream& operator<<(std::ostream& stream, const Profile& profile) {
  stream << fmt::format("One replay takes {:.3f} us (mean of {}).\n\nBy op, over all threads:\n",
                        1e6 * profile.seconds, profile.replays);
  const auto by_op = profile.seconds_by_op();
  double total = 0;
  for (const auto& [op, seconds] : by_op) total += seconds;
  for (const auto& [op, seconds] : by_op)
    stream << fmt::format("{:12.3f} us {:5.1f}%  {}\n", 1e6 * seconds, 100 * seconds / total, op);
  stream << "\nBy call:\n";
  for (const PlannedCall& call : profile.calls) {
    stream << fmt::format("{:12.3f} us  {}\n", 1e6 * call.seconds, call.text);
    for (const PlannedCall& inner : call.inside)
      stream << fmt::format("{:12.3f} us      {}\n", 1e6 * inner.seconds, inner.text);
  }
  return stream;
}

}  // namespace reel
