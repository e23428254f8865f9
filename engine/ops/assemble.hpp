// Ops that lay tensors side by side in a larger one.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {

Tensor concat(const Tensors& parts, int axis = 0);  // along an axis that they have
Tensor stack(const Tensors& parts, int axis = 0);   // along a new one

// Zeros before and after, along one axis.
Tensor pad(const Tensor& x, int axis, Index before, Index after);

// The reverse of a slice: zeros of that length along the axis, with x at start, start + step, ...
Tensor unslice(const Tensor& x, int axis, Index start, Index step, Index length);

}  // namespace reel
