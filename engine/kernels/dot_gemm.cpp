// A matrix product with the depth along the vector lanes. It suits few columns and a long depth, as
// in a narrow weight's gradient, and needs no transposed copy of B.
#include <algorithm>
#include <cstring>
#include <reel/engine/kernels/gemm.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/dot_gemm.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/gemm-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// Sums the lanes of up to four vectors at once, which shares most of the shuffles.
template <class T, std::size_t Count>
HWY_INLINE std::array<T, 4> sum_lanes(const std::array<Vector<T>, Count>& vectors) {
  std::array<T, 4> sums{};
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t i = 0; i < Count; ++i) sums[i] = hn::GetLane(vectors[i]);
#else
  const Tag<T> tag;
  const auto zip = [&](Vector<T> x, Vector<T> y) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(tag, x, y), hn::InterleaveUpper(tag, x, y));
  };
  const auto at = [&](std::size_t i) HWY_ATTR { return vectors[std::min(i, Count - 1)]; };
  const auto fold = [](auto self, auto wide, auto v, T* to) HWY_ATTR {
    if constexpr (sizeof v == 16) {
      hn::StoreU(v, wide, to);
    } else {
      const hn::Half<decltype(wide)> half;
      self(self, half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)), to);
    }
  };
  if constexpr (sizeof(T) == 4) {
    fold(fold, tag, zip(zip(at(0), at(2)), zip(at(1), at(3))), sums.data());
  } else {
    fold(fold, tag, zip(at(0), at(1)), sums.data());
    if constexpr (Count > 2) fold(fold, tag, zip(at(2), at(3)), sums.data() + 2);
  }
#endif
  return sums;
}

// Lanes along the depth: C[i, j] = A[i, :] . B[:, j], for `Columns` neighbouring columns.
template <class T, int Rows, int Columns>
HWY_NOINLINE void dot_tiles(const Panel<T>& p, Index row, Index end) {
  const Index a_row = p.a_strides.row;
  const Index b_column = p.b_strides.column;
  const Index whole = p.depth / lanes<T> * lanes<T>;
  const Index rest = p.depth - whole;
  for (; row < end; row += Rows) {
    auto tile = zero_tile<T, Rows, Columns>();
    const auto accumulate = [&](const T* a, const T* b, auto read) HWY_ATTR {
      std::array<Vector<T>, Rows> left;
      REEL_UNROLL
      for (int i = 0; i < Rows; ++i) left[i] = read(a + i * a_row);
      REEL_UNROLL
      for (int j = 0; j < Columns; ++j) {
        Vector<T> right = read(b + j * b_column);
        keep_in_register(right);
        REEL_UNROLL
        for (int i = 0; i < Rows; ++i) tile[i][j] = hn::MulAdd(left[i], right, tile[i][j]);
      }
    };
    for (int term = 0; term < p.terms; ++term) {
      const T* a = p.a[term] + row * a_row;
      const T* b = p.b[term];
      for (const T* stop = a + whole; a != stop; a += lanes<T>, b += lanes<T>) {
        accumulate(a, b, [](const T* from) HWY_ATTR { return load(from); });
      }
    }
    for (int term = 0; rest > 0 && term < p.terms; ++term) {
      accumulate(p.a[term] + row * a_row + whole, p.b[term] + whole,
                 [rest](const T* from) HWY_ATTR { return load_first(from, rest); });
    }
    REEL_UNROLL
    for (int i = 0; i < Rows; ++i) {
      std::array<T, 4> sums = sum_lanes<T>(tile[i]);
      for (int j = 0; p.addend && j < Columns; ++j) {
        sums[j] += p.addend[(row + i) * p.addend_strides.row + j * p.addend_strides.column];
      }
      std::memcpy(p.c + (row + i) * p.c_row_stride, sums.data(), Columns * sizeof(T));
    }
  }
}

template <class T, int Columns, int Rows>
HWY_INLINE void dot_rows(const Panel<T>& p, Index row) {
  const Index end = row + (p.rows - row) / Rows * Rows;
  if (row < end) dot_tiles<T, Rows, Columns>(p, row, end);
  if constexpr (Rows > 1) dot_rows<T, Columns, (Rows > 2 ? 2 : 1)>(p, end);
}

template <class T, int Columns>
void dot_panel(const Panel<T>& p) {
  dot_rows<T, Columns, Columns == 1 ? 8 : many_registers ? 5 : 3>(p, 0);
}

template <class T>
void dot_product_gemm(const Gemm& g, const GemmData& data) {
  constexpr std::array panels{dot_panel<T, 1>, dot_panel<T, 2>, dot_panel<T, 3>, dot_panel<T, 4>};
  constexpr Index panel_depth = 128 * lanes<T>;
  Panel<T> p;
  for (Index k = 0; k < g.depth; k += panel_depth) {
    p.depth = std::min(panel_depth, g.depth - k);
    for (Index column = 0; column < g.columns; column += 4) {
      aim(p, g, data, k, column);
      panels[std::min<Index>(4, g.columns - column) - 1](p);
    }
  }
}

}  // namespace

GemmKernel choose_dot_gemm(DType dtype) {
  return dtype == DType::float32 ? dot_product_gemm<float> : dot_product_gemm<double>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(choose_dot_gemm);
GemmKernel dot_gemm(DType dtype) { return HWY_DYNAMIC_DISPATCH(choose_dot_gemm)(dtype); }

}  // namespace reel::kernels
#endif
