#include <reel/engine/ops.hpp>
#include <reel/nn/graph/convolution.hpp>

namespace reel::nn {
namespace {

Tensor with_bias(const Tensor& y, const Tensor& bias) { return bias.defined() ? y + bias : y; }

}  // namespace

linalg::SparseMatrix propagation_matrix(const Graph& graph, Propagation rule, DType dtype) {
  Tensor rows = graph.receivers;
  Tensor columns = graph.senders;
  Tensor weights = cast(real_edges(graph), DType::float64);
  if (rule != Propagation::neighbour_mean) {
    rows = concat({rows, arange(graph.nodes)});
    columns = concat({columns, arange(graph.nodes)});
    weights = concat({weights, ones({graph.nodes})});
  }
  const Tensor degrees = maximum(scatter_add(weights, rows, graph.nodes), 1);
  if (rule == Propagation::kipf) weights /= sqrt(gather(degrees, rows) * gather(degrees, columns));
  if (rule == Propagation::neighbour_mean) weights /= gather(degrees, rows);
  return {rows, columns, cast(weights, dtype), {graph.nodes, graph.nodes}};
}

// (P x) W = P (x W), so the sparse product is done on the narrower side.
Tensor GraphConvolution::operator()(const linalg::SparseMatrix& propagation,
                                    const Tensor& x) const {
  require_rows("GraphConvolution", x, propagation.shape()[1], "nodes");
  if (linear.weight.shape(0) < linear.weight.shape(1)) return linear(matmul(propagation, x));
  return with_bias(matmul(propagation, Linear(linear.weight, {})(x)), linear.bias);
}

Tensor GraphConvolution::operator()(const linalg::SparseMatrix& propagation,
                                    const linalg::SparseMatrix& x) const {
  return with_bias(matmul(propagation, matmul(x, linear.weight)), linear.bias);
}

}  // namespace reel::nn
