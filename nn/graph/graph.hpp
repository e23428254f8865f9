// A graph as a list of edges, so that cost and memory are linear in them. Features are kept apart,
// as tensors with one row per node or per edge.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

// A tree, so it can be an argument of a compiled function: other edges of the same count replay
// without recording again. It may be a batch of graphs that have no edge between them.
struct Graph {
  Index edges() const { return senders.size(); }

  Index nodes = 0;
  Tensor senders, receivers;  // int64 [edges]
  Index graphs = 1;
  Tensor graph_of_node;  // int64 [nodes]
  Tensor is_real;        // bool [edges], false for padding; undefined if there is none
};

// Edge i goes from senders[i] to receivers[i]. Order, repeats and self-loops are kept.
Graph directed_graph(Index nodes, const Tensor& senders, const Tensor& receivers);

// Joins first[i] and second[i] both ways. Repeats and self-loops are dropped, and the edges are
// sorted by receiver.
Graph undirected_graph(Index nodes, const Tensor& first, const Tensor& second);

// One graph with the nodes and the edges of all, in order, so their features batch by `concat`.
Graph batch_graphs(const std::vector<Graph>& parts);

// Adds edges that carry no message, so that a changing graph takes only a few sizes. They join the
// first node to the last, so their length is not zero. Pad the edge features to match.
Graph pad_edges(Graph graph, Index edges);

Tensor real_edges(const Graph& graph);  // `is_real`, or all true

// The least size of 4, 5, 6 or 7 times a power of two that holds `edges`: under a quarter more.
Index padded_size(Index edges);

// For layers: throws unless `values` has one row for each of `rows` nodes or edges.
void require_rows(std::string_view operation, const Tensor& values, Index rows,
                  std::string_view each);

}  // namespace reel::nn
