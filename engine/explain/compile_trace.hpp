// What `compile` makes of a function, and where its time goes. For `step = compile(train_step)`:
//
//   std::cout << trace_compile(step, model, adam, batch);   // each pass, then the memory plan
//   std::cout << profile(step, model, adam, batch);
//
// Neither changes the arguments or the function's cache.
#pragma once

#include <reel/engine/compile/compile.hpp>

namespace reel {

// One kernel call of a plan.
struct PlannedCall {
  std::string op;      // "matmul"; a fused chain also names its ops
  std::string text;    // "%5 = matmul(%0, %1)"
  std::string places;  // where its operands lie: "input 0, input 1 -> arena 64..320"
  double seconds = 0;  // in a profile: per call of the function

  // For a tiled region: the plan of one block, which has inputs, outputs and an arena of its own.
  std::vector<PlannedCall> inside;
  Index block_arena_bytes = 0;
};

struct MemoryPlan {
  Index arena_bytes = 0;
  std::vector<PlannedCall> calls;
};

struct CompileTrace {
  struct Pass {
    std::string name;   // record, simplify, fuse or tile
    Index steps = 0;    // a fused chain or a tiled region is one
    std::string graph;  // as text
  };
  std::vector<Pass> passes;
  MemoryPlan plan;
};

// Times inside a tiled region are added up over its blocks, and so over its threads.
struct Profile {
  double seconds = 0;  // of one replay, without the clocks that time its calls
  Index replays = 0;
  std::vector<PlannedCall> calls;

  std::vector<std::pair<std::string, double>> seconds_by_op() const;  // the dearest first
};

std::ostream& operator<<(std::ostream& stream, const MemoryPlan& plan);
std::ostream& operator<<(std::ostream& stream, const CompileTrace& trace);
std::ostream& operator<<(std::ostream& stream, const Profile& profile);

namespace compiler {
CompileOptions noting_passes(CompileOptions options, CompileTrace& trace);
MemoryPlan describe_plan(const Program& program);
Profile profile_program(const Program& program, const Leaves& arguments);
}  // namespace compiler

template <class Result, class... Parameters>
CompileTrace trace_compile(const Compiled<Result(Parameters...)>& function,
                           const std::decay_t<Parameters>&... arguments) {
  CompileTrace trace;
  const auto entry =
      function.record(compiler::noting_passes(function.options(), trace), arguments...);
  trace.plan = compiler::describe_plan(entry->program());
  return trace;
}

// Replays the plan for about a tenth of a second, and at least three times.
template <class Result, class... Parameters>
Profile profile(const Compiled<Result(Parameters...)>& function,
                const std::decay_t<Parameters>&... arguments) {
  compiler::Leaves leaves;
  (leaves.add(arguments, false), ...);
  return compiler::profile_program(function.record(function.options(), arguments...)->program(),
                                   leaves);
}

}  // namespace reel
