// A row of the result is a weighted sum of a few rows of the dense matrix, and is built in
// registers. Threads take whole rows, so the bits do not depend on their number.
#include <algorithm>
#include <atomic>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/linalg/kernels/sparse_product.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/linalg/kernels/sparse_product.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

template <class T>
struct SparsePanel {
  const Index *starts, *columns, *order;
  const T *values, *dense;
  T* output;
  std::size_t entries, dense_rows;
  Index stride, last_lanes;
};

// The dense rows are scattered, so the one needed this many entries later is asked for now.
constexpr std::size_t lookahead = 12;

template <class T, int Width, bool Ragged>
bool sparse_rows(const SparsePanel<T> p, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    std::array<Vector<T>, Width> total;
    REEL_UNROLL
    for (int v = 0; v < Width; ++v) total[v] = splat(T{0});
    const std::size_t stop = p.starts[row + 1];
    if (stop > p.entries) return false;
    for (std::size_t entry = p.starts[row]; entry < stop; ++entry) {
      const std::size_t column = p.columns[entry];
      const std::size_t place = p.order[entry];
      if (column >= p.dense_rows || place >= p.entries) return false;
      const std::size_t later = p.columns[std::min(entry + lookahead, p.entries - 1)];
      const T* next = p.dense + std::min(later, p.dense_rows) * p.stride;
      const Vector<T> weight = splat(p.values[place]);
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) {
        if (v * sizeof weight % cache_line == 0) __builtin_prefetch(next + v * lanes<T>);
        const T* from = p.dense + column * p.stride + v * lanes<T>;
        const bool partial = Ragged && v == Width - 1;
        total[v] =
            hn::MulAdd(weight, partial ? load_first(from, p.last_lanes) : load(from), total[v]);
      }
    }
    REEL_UNROLL
    for (int v = 0; v < Width; ++v) {
      T* to = p.output + row * p.stride + v * lanes<T>;
      Ragged&& v == Width - 1 ? store_first(total[v], to, p.last_lanes) : store(total[v], to);
    }
  }
  return true;
}

template <class T>
bool sparse_product_of(Views pattern, const View& values, const View& dense, const View& output) {
  constexpr std::array<std::array<bool (*)(SparsePanel<T>, Index, Index), 2>, 4> panels{
      {{sparse_rows<T, 1, false>, sparse_rows<T, 1, true>},
       {sparse_rows<T, 2, false>, sparse_rows<T, 2, true>},
       {sparse_rows<T, 3, false>, sparse_rows<T, 3, true>},
       {sparse_rows<T, 4, false>, sparse_rows<T, 4, true>}}};
  const Index rows = output.shape[0];
  const Index stride = output.shape[1];
  const Index entries = values.shape[0];
  std::atomic<bool> valid = true;
  parallel_ranges(rows, (entries / rows + 2) * (stride / 4 + 4), [&](Index begin, Index end) {
    for (Index first = 0; first < stride; first += 4 * lanes<T>) {
      const Index width = std::min(4 * lanes<T>, stride - first);
      const Index whole = (width - 1) / lanes<T>;
      const SparsePanel<T> panel{pattern[0].as<Index>(),
                                 pattern[1].as<Index>(),
                                 pattern[2].as<Index>(),
                                 values.as<T>(),
                                 dense.as<T>() + first,
                                 output.as<T>() + first,
                                 static_cast<std::size_t>(entries),
                                 static_cast<std::size_t>(dense.shape[0]),
                                 stride,
                                 width - whole * lanes<T>};
      if (!panels[whole][panel.last_lanes < lanes<T>](panel, begin, end)) valid = false;
    }
  });
  return valid;
}

}  // namespace

bool sparse_product(Views pattern, const View& values, const View& dense, const View& output) {
  return output.dtype == DType::float32 ? sparse_product_of<float>(pattern, values, dense, output)
                                        : sparse_product_of<double>(pattern, values, dense, output);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {
HWY_EXPORT(sparse_product);
}

bool reel::linalg::multiply_sparse(Views pattern, const View& values, const View& dense,
                                   const View& output) {
  using namespace kernels;
  return output.shape.elements() == 0 ||
         HWY_DYNAMIC_DISPATCH(sparse_product)(pattern, values, dense, output);
}
#endif
