// Finds the axis to tile along. It is traced through the ops' splits and never guessed from its
// length, because a batch is often as long as a layer is wide.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

// For each step, how it is cut along the row axis; nothing if it cannot be.
using Cuts = std::vector<std::optional<Split>>;

// The axis that runs through the most work, among steps whose first output is not `settled`.
// Empty if none is worth a look.
Cuts find_row_axis(const Graph& graph, const std::vector<bool>& settled);

// A rough count of simple operations.
Index work_of(const Graph& graph, const Step& step);

}  // namespace reel::compiler
