#include <algorithm>
#include <cmath>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/ordering.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::kernels {
namespace {

template <class T>
bool precedes(T a, T b) {
  return a < b || (!std::isnan(a) && std::isnan(b));
}

// Calls visit(line number, offset of its first element) for each line along the axis.
template <class Visit>
void for_each_line(const AroundAxis& parts, Index element_work, const Visit& visit) {
  parallel_ranges(
      parts.outer * parts.inner, parts.length * element_work, [&](Index begin, Index end) {
        for (Index line = begin; line < end; ++line) {
          visit(line, line / parts.inner * parts.length * parts.inner + line % parts.inner);
        }
      });
}

}  // namespace

// Neighbouring lines advance together, and float32 is summed in float64.
void cumulative_sum(const View& input, int axis, bool reversed, const View& output) {
  const AroundAxis parts = around_axis(input.shape, axis);
  constexpr Index chunk = 256;
  const Index chunks = ceil_divide(parts.inner, chunk);
  with_type(input.dtype, [&]<class T>(T) {
    using Total = std::conditional_t<std::is_floating_point_v<T>, double, Index>;
    const Index work = parts.length * std::min(parts.inner, chunk);
    parallel_ranges(parts.outer * chunks, work, [&](Index begin, Index end) {
      for (Index task = begin; task < end; ++task) {
        const Index first = task % chunks * chunk;
        const Index width = std::min(chunk, parts.inner - first);
        const Index step = reversed ? -parts.inner : parts.inner;
        Index at =
            (task / chunks * parts.length + (reversed ? parts.length - 1 : 0)) * parts.inner +
            first;
        std::array<Total, chunk> totals;
        std::fill_n(totals.begin(), width, 0);
        Total only = 0;  // a single line keeps its total in a register
        for (Index i = 0; i < parts.length; ++i, at += step) {
          const T* from = input.as<T>() + at;
          T* to = output.as<T>() + at;
          if (width == 1) {
            *to = static_cast<T>(only += *from);
          } else {
            for (Index j = 0; j < width; ++j) to[j] = static_cast<T>(totals[j] += from[j]);
          }
        }
      }
    });
  });
}

void argsort(const View& input, int axis, const View& output) {
  const AroundAxis parts = around_axis(input.shape, axis);
  with_type(input.dtype, [&]<class T>(T) {
    for_each_line(parts, 64, [&](Index /*line*/, Index start) {
      PooledVector<std::pair<T, Index>> entries(parts.length);
      for (Index i = 0; i < parts.length; ++i)
        entries[i] = {input.as<T>()[start + i * parts.inner], i};
      std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
        return precedes(a.first, b.first) || (!precedes(b.first, a.first) && a.second < b.second);
      });
      for (Index i = 0; i < parts.length; ++i)
        output.as<Index>()[start + i * parts.inner] = entries[i].second;
    });
  });
}

}  // namespace reel::kernels
