// One round of message passing with edge features (Gilmer and others, 2017):
//
//   message = f(sender, receiver, edge)      node' = g(node, aggregate of its messages)
//
// For another rule, write the same three steps with `gather` and `aggregate`.
#pragma once

#include <reel/nn/graph/aggregate.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/linear.hpp>

namespace reel::nn {

struct GraphFeatures {
  Tensor nodes;  // [nodes, width]
  Tensor edges;  // [edges, width], or undefined
};

struct MessagePassingOptions {
  Aggregation aggregation = Aggregation::sum;
  Activation activation = silu;
  DType dtype = DType::float64;
};

// f and g each have one hidden layer of `width` units.
struct MessagePassing {
  MessagePassing() = default;
  MessagePassing(Index node_width, Index edge_width, Index width, Rng& rng,
                 const MessagePassingOptions& options = {});  // edge_width may be 0

  // The new nodes, and the messages as the new edges; both are `width` wide.
  GraphFeatures operator()(const Graph& graph, const GraphFeatures& x) const;
  constexpr auto fields() {
    return std::tie(from_sender, from_receiver, from_edge, message, from_node, from_messages,
                    update, aggregation, activation);
  }

  // A layer on joined inputs is a sum of layers on each. So the ends of the edges are multiplied
  // once for each node, and not once for each edge.
  Linear from_sender, from_receiver, from_edge, message;
  Linear from_node, from_messages, update;
  Aggregation aggregation = Aggregation::sum;
  Activation activation = silu;
};

}  // namespace reel::nn
