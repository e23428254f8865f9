// A window that slides over the middle axes of [rows, lengths..., channels]. Along each axis, tap k
// of the window at position i lies on element i stride + k dilation - padding.
#pragma once

#include <reel/engine/shape.hpp>

namespace reel::kernels {

struct Sliding {
  Shape size, stride, padding, dilation;  // one number for each sliding axis

  int rank() const { return size.rank(); }
  Index span(int axis) const { return (size[axis] - 1) * dilation[axis] + 1; }
  Index element(int axis, Index position, Index tap) const {
    return position * stride[axis] + tap * dilation[axis] - padding[axis];
  }
};

}  // namespace reel::kernels
