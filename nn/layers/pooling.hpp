// Shrinking and enlarging the middle axes of [rows, lengths..., channels].
#pragma once

#include <optional>
#include <reel/nn/layers/window.hpp>

namespace reel::nn {

struct PoolOptions {
  std::optional<PerAxis> stride;  // by default the size, so that windows do not overlap
  PerAxis padding = 0;            // at most half the size
};

// Elements after the last whole window are left out. A NaN wins a maximum, and the first of equal
// elements gets the gradient. Padding never wins a maximum, and counts as zeros in a mean.
Tensor max_pool(const Tensor& x, const PerAxis& size, const PoolOptions& options = {});
Tensor mean_pool(const Tensor& x, const PerAxis& size, const PoolOptions& options = {});

// The mean over all positions: [rows, channels].
Tensor global_mean_pool(const Tensor& x);

enum class Interpolation : std::uint8_t {
  nearest,
  linear,  // between the centres of the pixels, and constant beyond the outermost
};
Tensor upsample(const Tensor& x, const PerAxis& factor,
                Interpolation interpolation = Interpolation::nearest);

}  // namespace reel::nn
