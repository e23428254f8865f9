#include <reel/engine/compile/passes.hpp>
#include <reel/engine/compile/program.hpp>
#include <reel/engine/compile/spread.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/tape.hpp>

namespace reel::compiler {
namespace {

Graph optimised(Graph graph, const CompileOptions& options) {
  const Untaped untaped;
  const auto run_pass = [&](std::string_view name, bool enabled, void (*pass)(Graph&)) {
    if (enabled) pass(graph);
    if (enabled && options.on_pass) options.on_pass(name, graph);
  };
  run_pass("record", true, [](Graph& /*graph*/) {});
  run_pass("simplify", options.simplify, simplify);
  run_pass("fuse", options.fuse, fuse);
  run_pass("spread", calls_spread_rows(graph), spread);
  run_pass("tile", options.tile, tile);
  return graph;
}

}  // namespace

Program::Program(Graph recorded, const CompileOptions& options)
    : graph_(optimised(std::move(recorded), options)),
      plan_(graph_, graph_.dense_views(graph_.inputs), graph_.dense_views(graph_.outputs),
            options.reuse_memory),
      arena_(kernels::allocate_storage(
          kernels::checked_bytes({DType::boolean, {plan_.arena_bytes()}}))) {}

void Program::run(void** data) const {
  void*& arena = data[graph_.inputs.size() + graph_.outputs.size()];
  if (arena_in_use_.test_and_set(std::memory_order_acquire)) {
    const std::shared_ptr<void> spare = kernels::allocate_storage(plan_.arena_bytes());
    arena = spare.get();
    return plan_.replay(data);
  }
  const auto release = [](std::atomic_flag* flag) { flag->clear(std::memory_order_release); };
  const std::unique_ptr<std::atomic_flag, decltype(release)> guard(&arena_in_use_);
  arena = arena_.get();
  plan_.replay(data);
}

}  // namespace reel::compiler
