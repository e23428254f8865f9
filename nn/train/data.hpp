// A data set is any tree whose tensors all have one row per example.
#pragma once

#include <reel/engine/ops/indexing.hpp>
#include <reel/engine/random/rng.hpp>

namespace reel::nn {

// The usual one.
struct Examples {
  Tensor x, y;
};

template <class Tree>
Tensors tensors_of(const Tree& tree) {
  Tensors found;
  for_each_leaf(tree, [&](const Tensor& leaf) { found.push_back(leaf); });
  return found;
}

// The number of rows that the tensors share, or 0 if there is no tensor.
Index common_rows(const Tensors& tensors);

template <class Data>
Index row_count(const Data& data) {
  return common_rows(tensors_of(data));
}

// The examples at these int64 positions.
template <class Data>
Data take_rows(Data data, const Tensor& rows) {
  for_each_leaf(data, [&](Tensor& leaf) { leaf = gather(leaf, rows); });
  return data;
}

template <class Data>
struct HeldOut {
  Data train, validation;
};

// A random `fraction` of the positions 0 to count - 1, and the rest. Each part gets at least one.
HeldOut<Tensor> hold_out_rows(Index count, double fraction, Rng& rng);

template <class Data>
HeldOut<Data> hold_out(const Data& data, double fraction, Rng& rng) {
  const auto [train, validation] = hold_out_rows(row_count(data), fraction, rng);
  return {take_rows(data, train), take_rows(data, validation)};
}

// Where the batch that starts at row `start` ends. The last one may be short, but a lone last row
// joins the batch before it, since one row has no batch statistics. A size of 0 takes every row.
Index batch_end(Index start, Index batch_size, Index rows);
Index batch_count(Index batch_size, Index rows);

}  // namespace reel::nn
