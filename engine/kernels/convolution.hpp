// Convolution along any number of axes, with the channels last. Its three kernels are the three
// derivatives of one sum, over rows n, positions i, taps k and channels a and b:
//
//   x[n, i stride + k dilation - padding, a]  w[k, a, b]  y[n, i, b]
#pragma once

#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/kernels/sliding.hpp>

namespace reel::kernels {

enum class Convolving : std::uint8_t {
  forward,     // (x, w, any bias) -> y
  transposed,  // (y, w as [k, b, a], any bias) -> x
  weights,     // (x, y) -> w
};

// The operands are dense, and only their layouts are read.
BoundKernel bind_convolution(Convolving kind, const Sliding& window, std::span<const View> inputs,
                             const View& output);

}  // namespace reel::kernels
