// A function recorded for one set of input types, optimised and planned. `compile` builds on it,
// and so may a driver whose inner loop works on raw memory.
#pragma once

#include <atomic>
#include <reel/engine/compile/options.hpp>
#include <reel/engine/compile/plan.hpp>

namespace reel::compiler {

class Program {
 public:
  // Runs the passes on a graph from `record`.
  explicit Program(Graph recorded, const CompileOptions& options = {});

  const Graph& graph() const { return graph_; }
  const Plan& plan() const { return plan_; }

  // `data` points to each dense input and each output, and has room for one more entry. Threads
  // may call it at once.
  void run(void** data) const;

 private:
  Graph graph_;
  Plan plan_;
  std::shared_ptr<void> arena_;
  mutable std::atomic_flag arena_in_use_;
};

}  // namespace reel::compiler
