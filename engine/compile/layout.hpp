// The first half of planning: views vanish into strides and offsets, and what is left is a list of
// kernel calls on buffers, with copies wherever a kernel needs another layout.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

struct Place {
  int buffer = -1;  // the inputs, then the outputs, then the rest; -1 for a constant
  Index offset = 0;
  View view;  // only a constant has data
};

struct PlacedStep {
  Step step;
  std::vector<Place> inputs;
  std::vector<Place> outputs;
};

struct Layout {
  std::vector<PlacedStep> steps;
  std::vector<Index> buffer_bytes;  // 0 for the inputs and outputs, which the caller provides
};

Layout lay_out(const Graph& graph, Views inputs, Views outputs);

}  // namespace reel::compiler
