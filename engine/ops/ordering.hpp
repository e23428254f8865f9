// Ops that depend on the order along one axis. A NaN counts as the largest value.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {

Tensor cumsum(const Tensor& x, int axis = -1);

// The position of the first largest or smallest element, or of the first NaN; drops the axis.
Tensor argmax(const Tensor& x, int axis = -1);
Tensor argmin(const Tensor& x, int axis = -1);

// Increasing; equal elements keep their order.
Tensor argsort(const Tensor& x, int axis = -1);
Tensor sort(const Tensor& x, int axis = -1);

}  // namespace reel
