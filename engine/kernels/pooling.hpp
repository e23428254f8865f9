// Pooling along any number of axes, with the channels last. `choices` holds, for each pooled
// element, the number of the tap that had the maximum, in the same dtype. Padding is never chosen.
#pragma once

#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/kernels/sliding.hpp>

namespace reel::kernels {

enum class Pooling : std::uint8_t {
  max,      // (image) -> (maxima, choices). The first of equals wins, and a NaN beats any number
  collect,  // (image, any choices) -> the sum of each window, or its chosen element
  spread,   // (pooled, any choices) -> image: the transpose of `collect`
};

// The operands are dense, and only their layouts are read.
BoundKernel bind_pooling(Pooling kind, const Sliding& window, std::span<const View> inputs,
                         std::span<const View> outputs);

}  // namespace reel::kernels
