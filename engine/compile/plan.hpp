// Passes 4 and 5. Planning gives every value a place in one arena and binds every kernel to its
// layouts. Replaying is then a loop over those kernels, with nothing to allocate, check or count.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

class Plan {
 public:
  // Only the layouts of the inputs and outputs are read. Without `reuse`, no memory is shared.
  Plan(const Graph& graph, Views inputs, Views outputs, bool reuse = true);

  Index arena_bytes() const { return arena_bytes_; }

  // `data` points to each input, each output and then the arena.
  void replay(void* const* data) const;

  bool reads(int input) const { return last_calls_[input] >= 0; }

  // Whether that output may be given the memory of that input.
  bool can_overwrite(int input, int output) const;

  struct Address {
    int base = 0;  // a position in `data`
    Index offset = 0;
    void* constant = nullptr;  // if set, it takes the place of the base
  };
  struct Call {
    Step step;
    kernels::BoundKernel kernel;
    std::vector<Address> addresses;  // of the inputs, the outputs and the scratch memory
    std::vector<View> views;         // the layouts of the inputs and the outputs
  };
  const std::vector<Call>& calls() const { return calls_; }
  std::vector<Call>& calls() { return calls_; }  // a profile wraps the kernels of a copy

 private:
  std::vector<Call> calls_;
  Tensors constants_;  // keeps them alive
  Ids last_calls_;     // for each input and output, the last call that touches it, or -1
  Index last_that_may_throw_ = -1;
  int input_count_;
  int arena_base_;
  Index arena_bytes_ = 0;
};

// The arena that a row-major plan of this graph would need, without the kernels' scratch memory.
Index live_bytes(const Graph& graph);

}  // namespace reel::compiler
