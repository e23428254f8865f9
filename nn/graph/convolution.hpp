// Graph convolution: every node takes a weighted sum over its neighbours, then one dense layer.
#pragma once

#include <reel/linalg/sparse.hpp>
#include <reel/nn/graph/graph.hpp>
#include <reel/nn/layers/linear.hpp>

namespace reel::nn {

// With A[i, j] the number of edges from j to i, and D the row sums of what it scales.
enum class Propagation : std::uint8_t {
  kipf,            // D^-1/2 (A + I) D^-1/2 (Kipf and Welling, 2017): deep stacks keep their scale
  self_loops,      // A + I: a plain sum, which can count neighbours
  neighbour_mean,  // D^-1 A; a node with no neighbour gets 0
};

// [nodes, nodes]. It reads the edges, so make it once, outside `compile`.
linalg::SparseMatrix propagation_matrix(const Graph& graph, Propagation rule = Propagation::kipf,
                                        DType dtype = DType::float64);

// y = P x W + b, for a propagation matrix P and x [nodes, inputs].
struct GraphConvolution {
  GraphConvolution() = default;
  GraphConvolution(Index inputs, Index outputs, Rng& rng, const LinearOptions& options = {})
      : linear(inputs, outputs, rng, options) {}
  explicit GraphConvolution(Linear layer) : linear(std::move(layer)) {}

  Tensor operator()(const linalg::SparseMatrix& propagation, const Tensor& x) const;

  // For features that are mostly zero, such as the words of documents.
  Tensor operator()(const linalg::SparseMatrix& propagation, const linalg::SparseMatrix& x) const;

  constexpr auto fields() { return std::tie(linear); }

  Linear linear;
};

}  // namespace reel::nn
