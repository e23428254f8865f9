#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/ordering.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

// float32 is summed in float64.
template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, Index>;

template <class T>
void sum_dense_lines(const AroundAxis& parts, bool reversed, const T* x, T* y) {
  parallel_ranges(parts.outer, 2 * parts.length, [&](Index begin, Index end) {
    const Index length = parts.length;
    const Index step = reversed ? -1 : 1;
    for (Index line = begin; line < end; ++line) {
      Total<T> total = 0;
      Index at = line * length + (reversed ? length - 1 : 0);
      for (Index i = 0; i < length; ++i, at += step) y[at] = static_cast<T>(total += x[at]);
    }
  });
}

// Neighbouring lines advance together.
template <class T>
void sum_neighbours(const AroundAxis& parts, bool reversed, const T* x, T* y) {
  constexpr Index chunk = 256;
  const Index chunks = ceil_divide(parts.inner, chunk);
  const Index work = parts.length * std::min(parts.inner, chunk);
  parallel_ranges(parts.outer * chunks, work, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Index first = task % chunks * chunk;
      const Index width = std::min(chunk, parts.inner - first);
      const Index step = reversed ? -parts.inner : parts.inner;
      Index at =
          (task / chunks * parts.length + (reversed ? parts.length - 1 : 0)) * parts.inner + first;
      std::array<Total<T>, chunk> totals;
      std::fill_n(totals.begin(), width, 0);
      for (Index i = 0; i < parts.length; ++i, at += step) {
        for (Index j = 0; j < width; ++j) y[at + j] = static_cast<T>(totals[j] += x[at + j]);
      }
    }
  });
}

}  // namespace

void cumulative_sum(const View& input, int axis, bool reversed, const View& output) {
  const AroundAxis parts = around_axis(input.shape, axis);
  with_type(input.dtype, [&]<class T>(T) {
    (parts.inner == 1 ? sum_dense_lines<T> : sum_neighbours<T>)(parts, reversed, input.as<T>(),
                                                                output.as<T>());
  });
}

// A copy that reads the axis from its end, with a negative stride.
void flip(const View& input, int axis, const View& output) {
  if (input.shape.elements() == 0) return;
  const Index stride = input.strides[axis];
  void* end = offset_by(input.data, (input.shape[axis] - 1) * stride * size_of(input.dtype));
  copy({input, input.strides.with(axis, -stride), end}, output);
}

}  // namespace reel::kernels
