// The pass that shares a function's rows among MPI ranks.
#pragma once

#include <reel/engine/compile/graph.hpp>

namespace reel::compiler {

bool calls_spread_rows(const Graph& graph);
void spread(Graph& graph);

}  // namespace reel::compiler
