#include <algorithm>
#include <reel/engine/kernels/axes.hpp>

namespace reel::kernels {

Shape broadcast_strides(const View& view, const Shape& shape) {
  Shape strides = shape;
  const int added = shape.rank() - view.shape.rank();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    strides[axis] = axis < added || view.shape[axis - added] == 1 ? 0 : view.strides[axis - added];
  }
  return strides;
}

void merge_axes(Shape& shape, std::span<Shape> strides, int least_rank) {
  std::array<int, Shape::max_rank> order{};
  int count = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    int place = count++;
    for (; place > 0 && strides[0][order[place - 1]] < strides[0][axis]; --place) {
      order[place] = order[place - 1];
    }
    order[place] = axis;
  }

  // An axis absorbs the one before it, and a run of them keeps the stride of its last.
  std::array<Index, Shape::max_rank> lengths{};
  int kept = 0;
  for (int i = 0; i < count; ++i) {
    const int axis = order[i];
    const auto continues = [&](const Shape& own) {
      return own[order[kept - 1]] == own[axis] * shape[axis];
    };
    if (kept == 0 || !std::ranges::all_of(strides, continues)) lengths[kept++] = 1;
    lengths[kept - 1] *= shape[axis];
    order[kept - 1] = axis;
  }

  const int padding = std::max(least_rank - kept, 0);
  shape = Shape::filled(padding + kept, 1);
  for (int i = 0; i < kept; ++i) shape[padding + i] = lengths[i];
  for (Shape& own : strides) {
    Shape merged = shape;
    for (int i = 0; i < padding + kept; ++i) merged[i] = i < padding ? 0 : own[order[i - padding]];
    own = merged;
  }
}

AroundAxis around_axis(const Shape& shape, int axis) {
  AroundAxis parts{.length = shape[axis]};
  for (int before = 0; before < axis; ++before) parts.outer *= shape[before];
  for (int after = axis + 1; after < shape.rank(); ++after) parts.inner *= shape[after];
  return parts;
}

}  // namespace reel::kernels
