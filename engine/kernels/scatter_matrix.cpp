// A block of rows is shifted into cache as narrow panels of columns. Each pair of panels is one
// small product, and since the result is symmetric, half of the pairs are enough.
#include <algorithm>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/scatter_matrix.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/scatter_matrix.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

constexpr Index side = 24;  // of a panel: a whole number of the product's tiles on every target
constexpr Index tile_size = side * side;
constexpr Index block_rows = 96;  // two panels fit the first-level cache
constexpr Index panel_size = block_rows * side;

constexpr Index pair_number(Index i, Index j) { return j * (j + 1) / 2 + i; }  // for i <= j

template <class T>
void pack(const T* __restrict x, Index rows, Index width, const double* __restrict shift,
          double* __restrict panels) {
  const Index whole = width / side, rest = width % side;
  for (Index row = 0; row < rows; ++row, x += width) {
    double* to = panels + row * side;
    for (Index first = 0; first < whole * side; first += side, to += panel_size) {
#pragma omp simd
      for (Index i = 0; i < side; ++i) to[i] = x[first + i] - shift[first + i];
    }
    for (Index i = 0; i < rest; ++i) to[i] = x[whole * side + i] - shift[whole * side + i];
    to[rest] = 1;
  }
}

// Adds the products of rows [begin, end) to `tiles`, which has one for each pair of panels.
template <class T>
void add_rows(const View& x, const double* shift, Index begin, Index end, double* tiles) {
  const Index width = x.shape[1], panel_count = width / side + 1;
  PooledVector<double> panels(panel_count * panel_size);
  Gemm gemm{.a = {1, side}, .b = {side, 1}, .addend = {side, 1}, .c_row_stride = side};
  const GemmKernel multiply = own_gemm(DType::float64, gemm);
  const auto columns_in = [&](Index panel) { return std::min(side, width + 1 - panel * side); };
  for (Index row = begin; row < end; row += block_rows) {
    gemm.depth = std::min(block_rows, end - row);
    pack(x.as<T>() + row * width, gemm.depth, width, shift, panels.data());
    for (Index j = 0; j < panel_count; ++j) {
      for (Index i = 0; i <= j; ++i) {
        gemm.rows = columns_in(j);
        gemm.columns = columns_in(i);
        double* tile = tiles + pair_number(i, j) * tile_size;
        multiply(gemm, {{&panels[j * panel_size]}, {&panels[i * panel_size]}, tile, tile});
      }
    }
  }
}

}  // namespace

void scatter_in_groups(const View& x, const View& shift, const View& output) {
  const Index rows = x.shape[0], size = x.shape[1] + 1;
  const Index group_size = pair_number(0, ceil_divide(size, side)) * tile_size;
  // The shape alone fixes the groups. Their totals take a small part of the memory of x.
  const Index groups = std::clamp<Index>(rows / std::max<Index>(16 * size, 512) / 2 * 2, 2, 16);
  const auto storage = allocate_storage(groups * group_size * size_of(DType::float64));
  auto* const totals = static_cast<double*>(storage.get());
  const auto add = x.dtype == DType::float32 ? add_rows<float> : add_rows<double>;
  parallel_for(groups, [&](Index group) {
    double* tiles = totals + group * group_size;
    std::fill_n(tiles, group_size, 0.0);
    add(x, shift.as<double>(), rows * group / groups, rows * (group + 1) / groups, tiles);
  });
  auto* const result = output.as<double>();
  parallel_ranges(size, size * groups, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index first = 0; first <= j; first += side) {
        const double* line =
            totals + pair_number(first / side, j / side) * tile_size + j % side * side;
        std::array<double, side> total{};
        for (Index group = 0; group < groups; ++group, line += group_size) {
          for (Index i = 0; i < side; ++i) total[i] += line[i];
        }
        for (Index i = first; i < first + side && i <= j; ++i) {
          result[i * size + j] = result[j * size + i] = total[i - first];
        }
      }
    }
  });
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(scatter_in_groups);
void scatter_matrix(const View& x, const View& shift, const View& output) {
  HWY_DYNAMIC_DISPATCH(scatter_in_groups)(x, shift, output);
}

}  // namespace reel::kernels
#endif
