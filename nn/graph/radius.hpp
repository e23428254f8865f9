// The graph that joins points which are near one another.
#pragma once

#include <reel/nn/graph/graph.hpp>

namespace reel::nn {

// Joins both ways each two of the points [count, 1 to 3] that are less than `radius` apart. Each
// looks only in the cells around its own, so at a fixed density the time grows as count log count.
// It reads the numbers, so call it outside `compile`.
Graph radius_graph(const Tensor& points, double radius);

}  // namespace reel::nn
