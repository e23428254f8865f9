// A few points at a time are transposed so that each has a vector lane of its own. Then no step
// works across lanes, not even the search for the nearest centre.
#include <algorithm>
#include <limits>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/distances.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/distances.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// A tile of totals, 4 x 4 or 2 x 4 vectors, takes half of the registers.
constexpr int strip_vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr int tile_centres = 4;

template <class T>
using Line = std::array<Vector<T>, strip_vectors>;  // a number for each point of a strip

template <class T>
class Strip {
 public:
  static constexpr Index most_rows = strip_vectors * lanes<T>;

  Strip(const View& points, const View& centres)
      : points_(points.as<T>()),
        centres_(centres.as<T>()),
        count_(centres.shape[0]),
        width_(centres.shape[1]),
        transposed_(most_rows * width_) {}

  void take(Index row, Index rows) {
    const T* first = points_ + row * width_;
    copy_({width_, rows, 1, width_, most_rows, 1}, first, transposed_.data());
    next_ = first + rows * width_;
  }

  // Calls use(centre, its squared distances) for each centre in order.
  template <class Use>
  HWY_INLINE void measure(const Use& use) const {
    Index centre = 0;
    for (; centre + tile_centres <= count_; centre += tile_centres) tile<tile_centres>(centre, use);
    for (; centre < count_; ++centre) tile<1>(centre, use);
  }

 private:
  template <int Centres, class Use>
  HWY_INLINE void tile(Index first, const Use& use) const {
    std::array<Line<T>, Centres> totals;
    REEL_UNROLL
    for (int i = 0; i < Centres * strip_vectors; ++i) {
      totals[i / strip_vectors][i % strip_vectors] = splat(T{0});
    }
    // The first few tiles each fetch a share of the next strip, a cache line for each column.
    constexpr Index line = cache_line / sizeof(T);
    const T* ahead = next_ + std::min(first / tile_centres * line, most_rows) * width_;
    const T* centres = centres_ + first * width_;
    for (Index column = 0; column < width_; ++column) {
      __builtin_prefetch(ahead + column * line);
      Line<T> x;
      REEL_UNROLL
      for (int v = 0; v < strip_vectors; ++v) {
        x[v] = load(transposed_.data() + column * most_rows + v * lanes<T>);
        keep_in_register(x[v]);
      }
      REEL_UNROLL
      for (int i = 0; i < Centres; ++i) {
        const Vector<T> centre = splat(centres[i * width_ + column]);
        REEL_UNROLL
        for (int v = 0; v < strip_vectors; ++v) {
          const Vector<T> gap = hn::Sub(x[v], centre);
          totals[i][v] = hn::MulAdd(gap, gap, totals[i][v]);
        }
      }
    }
    REEL_UNROLL
    for (int i = 0; i < Centres; ++i) use(first + i, totals[i]);
  }

  const T* points_;
  const T* centres_;
  const T* next_ = nullptr;
  Index count_, width_;
  PooledVector<T> transposed_;  // [width, most_rows]
  PatchCopy copy_ = patch_copy(dtype_of<T>);
};

template <class T>
HWY_INLINE void store_line(const Line<T>& line, T* to, Index rows) {
  REEL_UNROLL
  for (int v = 0; v < strip_vectors; ++v) {
    const Index left = rows - v * lanes<T>;
    if (left >= lanes<T>) {
      store(line[v], to + v * lanes<T>);
    } else if (left > 0) {
      store_first(line[v], to + v * lanes<T>, left);
    }
  }
}

template <class T>
void all_distances(const View& points, const View& centres, const View& output, Index begin,
                   Index end) {
  Strip<T> strip(points, centres);
  for (Index row = begin; row < end; row += strip.most_rows) {
    const Index rows = std::min(strip.most_rows, end - row);
    strip.take(row, rows);
    strip.measure([&](Index centre, const Line<T>& distances) HWY_ATTR {
      store_line(distances, output.as<T>() + centre * points.shape[0] + row, rows);
    });
  }
}

template <class T>
HWY_INLINE void add_offset(const T* point, const T* centre, T* total, Index width) {
  Index i = 0;
  for (; i + lanes<T> <= width; i += lanes<T>) {
    store(hn::Add(load(total + i), hn::Sub(load(point + i), load(centre + i))), total + i);
  }
  for (; i < width; ++i) total[i] += point[i] - centre[i];
}

template <class T>
void nearest(const View& points, const View& centres, const Nearest& output, Index group) {
  const Index count = centres.shape[0], width = centres.shape[1];
  const Index groups = output.members.shape[0];
  const Index end = points.shape[0] * (group + 1) / groups;
  // Totals are kept apart until the end, since neighbouring groups share cache lines.
  PooledVector<T> offsets(count * width);
  PooledVector<Index> members(count);
  Strip<T> strip(points, centres);
  for (Index row = points.shape[0] * group / groups; row < end; row += strip.most_rows) {
    const Index rows = std::min(strip.most_rows, end - row);
    strip.take(row, rows);
    Line<T> least, winner;
    least.fill(splat(std::numeric_limits<T>::infinity()));
    winner.fill(splat(T{0}));
    strip.measure([&](Index centre, const Line<T>& distances) HWY_ATTR {
      const Vector<T> label = splat(static_cast<T>(centre));
      REEL_UNROLL
      for (int v = 0; v < strip_vectors; ++v) {
        winner[v] = hn::IfThenElse(hn::Lt(distances[v], least[v]), label, winner[v]);
        least[v] = hn::Min(distances[v], least[v]);
      }
    });
    std::array<T, Strip<T>::most_rows> labels;
    store_line(winner, labels.data(), strip.most_rows);
    store_line(least, output.distances.as<T>() + row, rows);
    const T* point = points.as<T>() + row * width;
    Index* to = output.labels.as<Index>() + row;
    for (Index i = 0; i < rows; ++i, point += width) {
      const auto label = static_cast<Index>(labels[i]);
      to[i] = label;
      ++members[label];
      add_offset(point, centres.as<T>() + label * width, offsets.data() + label * width, width);
    }
  }
  std::ranges::copy(offsets, output.offsets.as<T>() + group * count * width);
  std::ranges::copy(members, output.members.as<Index>() + group * count);
}

}  // namespace

void distances_of_rows(const View& points, const View& centres, const View& output, Index begin,
                       Index end) {
  const bool single = points.dtype == DType::float32;
  (single ? all_distances<float> : all_distances<double>)(points, centres, output, begin, end);
}

void nearest_in_group(const View& points, const View& centres, const Nearest& output, Index group) {
  const bool single = points.dtype == DType::float32;
  (single ? nearest<float> : nearest<double>)(points, centres, output, group);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(distances_of_rows);
void squared_distances(const View& points, const View& centres, const View& output) {
  parallel_ranges(points.shape[0], centres.shape.elements() / 4 + 1, [&](Index begin, Index end) {
    HWY_DYNAMIC_DISPATCH(distances_of_rows)(points, centres, output, begin, end);
  });
}

HWY_EXPORT(nearest_in_group);
void find_nearest(const View& points, const View& centres, const Nearest& output) {
  parallel_for(output.members.shape[0], [&](Index group) {
    HWY_DYNAMIC_DISPATCH(nearest_in_group)(points, centres, output, group);
  });
}

}  // namespace reel::kernels
#endif
