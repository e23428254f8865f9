#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/interpolation.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

template <class T>
struct Blend {
  Index below, above;
  T share;  // of the one above
};

// Fine element i has its centre at (i + 1/2) / factor - 1/2, counted in coarse elements.
template <class T>
PooledVector<Blend<T>> blends_for(Index length, Index factor) {
  PooledVector<Blend<T>> blends(length * factor);
  for (Index i = 0; i < length * factor; ++i) {
    const Index steps = std::clamp<Index>(2 * i + 1 - factor, 0, 2 * factor * (length - 1));
    const Index below = steps / (2 * factor);
    const Index rest = steps % (2 * factor);
    blends[i] = {below, rest > 0 ? below + 1 : below,
                 static_cast<T>(rest) / static_cast<T>(2 * factor)};
  }
  return blends;
}

template <class T>
void interpolate_as(const AroundAxis& parts, Index factor, bool transposed, T* coarse, T* fine) {
  const PooledVector<Blend<T>> blends = blends_for<T>(parts.length, factor);
  const Index block = parts.length * parts.inner;
  parallel_ranges(parts.outer, block * factor, [&](Index begin, Index end) {
    const Index width = parts.inner;
    T* line = fine + begin * block * factor;
    for (T* lines = coarse + begin * block; lines < coarse + end * block; lines += block) {
      if (transposed) std::fill_n(lines, block, T{0});
      for (const auto [below, above, share] : blends) {
        T* first = lines + below * width;
        T* second = lines + above * width;
        if (transposed) {
          for (Index j = 0; j < width; ++j) first[j] += (1 - share) * line[j];
          for (Index j = 0; j < width; ++j) second[j] += share * line[j];
        } else {
          for (Index j = 0; j < width; ++j) line[j] = (1 - share) * first[j] + share * second[j];
        }
        line += width;
      }
    }
  });
}

}  // namespace

void interpolate_along(int axis, bool transposed, const View& coarse, const View& fine) {
  if (coarse.shape.elements() == 0) return;
  const auto run = [&]<class T>(T) {
    interpolate_as(around_axis(coarse.shape, axis), fine.shape[axis] / coarse.shape[axis],
                   transposed, coarse.as<T>(), fine.as<T>());
  };
  coarse.dtype == DType::float32 ? run(float{}) : run(double{});
}

}  // namespace reel::kernels
