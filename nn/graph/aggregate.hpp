// Combining rows in groups: the messages that reach a node, or the nodes of a graph. The order of
// the rows does not matter, which is what makes a graph network blind to how nodes are numbered.
#pragma once

#include <reel/nn/graph/graph.hpp>

namespace reel::nn {

// An empty group gives 0. In `max`, a NaN wins and ties share the gradient.
enum class Aggregation : std::uint8_t { sum, mean, max };

// Row i of `values` [rows, ...] is in group groups[i], of `count` groups.
Tensor reduce_groups(const Tensor& values, const Tensor& groups, Index count, Aggregation how);

// From [edges, ...] to [nodes, ...]: what each node receives. Padding edges are left out.
Tensor aggregate(const Graph& graph, const Tensor& messages, Aggregation how = Aggregation::sum);

// From [nodes, ...] to [graphs, ...].
Tensor read_out(const Graph& graph, const Tensor& nodes, Aggregation how);

}  // namespace reel::nn
