#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/nn/train/data.hpp>

namespace reel::nn {

Index common_rows(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) {
    if (tensor.rank() > 0 && tensor.shape(0) == tensors[0].shape(0)) continue;
    fail("data", "needs one row per example in every tensor, got {} and {}. {}", tensors[0].shape(),
         tensor.shape(), "What all examples share can be captured by the loss.");
  }
  return tensors.empty() ? 0 : tensors[0].shape(0);
}

HeldOut<Tensor> hold_out_rows(Index count, double fraction, Rng& rng) {
  const bool is_fraction = fraction > 0 && fraction < 1;  // false for NaN
  if (count < 2 || !is_fraction) {
    fail("hold_out", "needs at least 2 rows and a fraction between 0 and 1, got {} and {}.", count,
         fraction);
  }
  const Index held =
      std::clamp<Index>(std::lround(fraction * static_cast<double>(count)), 1, count - 1);
  const Tensor order = rng.permutation(count);
  return {slice(order, 0, held, count), slice(order, 0, 0, held)};
}

Index batch_end(Index start, Index batch_size, Index rows) {
  const Index joining = batch_size > 1 ? 1 : 0;
  return batch_size == 0 || batch_size >= rows - start - joining ? rows : start + batch_size;
}

Index batch_count(Index batch_size, Index rows) {
  Index count = 0;
  for (Index start = 0; start < rows; start = batch_end(start, batch_size, rows)) ++count;
  return count;
}

}  // namespace reel::nn
