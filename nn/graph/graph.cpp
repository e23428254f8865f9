#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/graph/graph.hpp>

namespace reel::nn {

Tensor real_edges(const Graph& graph) {
  return graph.is_real.defined() ? graph.is_real : ones({graph.edges()}, DType::boolean);
}

Graph directed_graph(Index nodes, const Tensor& senders, const Tensor& receivers) {
  if (nodes < 0) fail("graph", "needs a count of nodes, got {}.", nodes);
  if (senders.dtype() != DType::int64 || senders.rank() != 1 ||
      senders.type() != receivers.type()) {
    fail("graph", "needs the ends of the edges as two int64 [edges], got {} and {}.",
         senders.type(), receivers.type());
  }
  for (const Tensor& ends : {senders, receivers}) {
    const Tensor outside = (ends < 0) | (ends >= nodes);
    if (any(outside).item() == 0) continue;
    const auto edge = static_cast<Index>(argmax(outside).item());
    fail("graph", "has {} nodes, numbered from 0, but edge {} joins {} and {}.", nodes, edge,
         senders.at({edge}), receivers.at({edge}));
  }
  return {nodes, dense(senders), dense(receivers), 1, dense(zeros({nodes}, DType::int64))};
}

Graph undirected_graph(Index nodes, const Tensor& first, const Tensor& second) {
  Graph graph = directed_graph(nodes, first, second);
  std::vector<Index> from = first.to_vector<Index>();
  std::vector<Index> to = second.to_vector<Index>();
  std::vector<std::pair<Index, Index>> pairs;
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i] != to[i]) pairs.insert(pairs.end(), {{from[i], to[i]}, {to[i], from[i]}});
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  from.clear();
  to.clear();
  for (const auto& [receiver, sender] : pairs) {
    from.push_back(sender);
    to.push_back(receiver);
  }
  graph.senders = tensor(from);
  graph.receivers = tensor(to);
  return graph;
}

Graph batch_graphs(const std::vector<Graph>& parts) {
  if (parts.empty()) fail("batch_graphs", "needs at least one graph.");
  Tensors senders, receivers, graph_of_node, is_real;
  Index nodes = 0;
  Index graphs = 0;
  for (const Graph& part : parts) {
    senders.push_back(part.senders + nodes);
    receivers.push_back(part.receivers + nodes);
    graph_of_node.push_back(part.graph_of_node + graphs);
    is_real.push_back(real_edges(part));
    nodes += part.nodes;
    graphs += part.graphs;
  }
  const bool padded = std::ranges::any_of(parts, &Tensor::defined, &Graph::is_real);
  return {nodes,  concat(senders),       concat(receivers),
          graphs, concat(graph_of_node), padded ? concat(is_real) : Tensor{}};
}

Graph pad_edges(Graph graph, Index edges) {
  const Index added = edges - graph.edges();
  if (added < 0 || (added > 0 && graph.nodes == 0)) {
    fail("pad_edges", "cannot bring a graph of {} nodes and {} edges to {} edges.", graph.nodes,
         graph.edges(), edges);
  }
  const auto last = static_cast<double>(graph.nodes - 1);
  graph.is_real = concat({real_edges(graph), zeros({added}, DType::boolean)});
  graph.senders = concat({graph.senders, zeros({added}, DType::int64)});
  graph.receivers = concat({graph.receivers, full({added}, last, DType::int64)});
  return graph;
}

Index padded_size(Index edges) {
  Index unit = 1;
  while (8 * unit < edges) unit *= 2;
  return std::max<Index>((edges + unit - 1) / unit, 4) * unit;
}

void require_rows(std::string_view operation, const Tensor& values, Index rows,
                  std::string_view each) {
  if (values.rank() > 0 && values.shape(0) == rows) return;
  fail(operation, "needs one row for each of {} {}, got {}.", rows, each, values.shape());
}

}  // namespace reel::nn
