#include <reel/engine/error.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/indexing.hpp>
#include <reel/nn/graph/message_passing.hpp>

namespace reel::nn {

MessagePassing::MessagePassing(Index node_width, Index edge_width, Index width, Rng& rng,
                               const MessagePassingOptions& options)
    : aggregation(options.aggregation), activation(options.activation) {
  const auto layer = [&](Index inputs, bool bias) {
    return Linear(inputs, width, rng, {.dtype = options.dtype, .bias = bias});
  };
  from_sender = layer(node_width, false);
  from_receiver = layer(node_width, true);
  if (edge_width != 0) from_edge = layer(edge_width, false);
  message = layer(width, true);
  from_node = layer(node_width, true);
  from_messages = layer(width, false);
  update = layer(width, true);
}

GraphFeatures MessagePassing::operator()(const Graph& graph, const GraphFeatures& x) const {
  require_rows("MessagePassing", x.nodes, graph.nodes, "nodes");
  if (x.edges.defined() != from_edge.weight.defined()) {
    fail("MessagePassing", "needs edge features if, and only if, it was made with an edge width.");
  }
  Tensor hidden =
      gather(from_sender(x.nodes), graph.senders) + gather(from_receiver(x.nodes), graph.receivers);
  if (x.edges.defined()) {
    require_rows("MessagePassing", x.edges, graph.edges(), "edges");
    hidden += from_edge(x.edges);
  }
  const Tensor messages = message(activation(hidden));
  const Tensor received = aggregate(graph, messages, aggregation);
  return {update(activation(from_node(x.nodes) + from_messages(received))), messages};
}

}  // namespace reel::nn
