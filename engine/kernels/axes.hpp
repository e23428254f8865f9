// Walking several strided operands of one shape with as few and as long loops as possible.
#pragma once

#include <reel/engine/tensor.hpp>
#include <span>

namespace reel::kernels {

// The strides that read `view` as if it were broadcast to `shape`.
Shape broadcast_strides(const View& view, const Shape& shape);

// Orders the axes as the first operand lies in memory, drops those of length 1 and merges those
// that every operand crosses in one step. Axes of length 1 are put in front to keep `least_rank`.
void merge_axes(Shape& shape, std::span<Shape> strides, int least_rank);

// The offset of the `position`-th element, counting in row-major order over the first `rank` axes.
inline Index offset_of(Index position, const Shape& shape, const Shape& strides, int rank) {
  Index offset = 0;
  for (int axis = rank - 1; axis > 0; --axis) {
    offset += position % shape[axis] * strides[axis];
    position /= shape[axis];
  }
  return rank > 0 ? offset + position * strides[0] : 0;
}

// A dense tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  Index outer = 1;
  Index length = 1;
  Index inner = 1;
};
AroundAxis around_axis(const Shape& shape, int axis);

}  // namespace reel::kernels
