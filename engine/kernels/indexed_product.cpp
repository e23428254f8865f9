// As in gemm.cpp, a tile of C stays in vector registers, with the columns along the lanes.
#include <algorithm>
#include <reel/engine/kernels/indexed_product.hpp>
#include <reel/engine/kernels/memory.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/indexed_product.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// `Width` vectors of columns from `column` on. With `adds`, to what is already in C.
template <class T, int Width, bool Ragged>
HWY_NOINLINE void indexed_tiles(const IndexedProduct& p, Index column, bool adds) {
  // Each row of a tile takes an address register, and nine suit a 3 x 3 window.
  constexpr int height = Width == 1 || HWY_TARGET == HWY_AVX3 ? 9 : 6;
  const Index last_lanes = p.columns - column - (Width - 1) * lanes<T>;
  const auto read = [&](const T* line, int v) HWY_ATTR {
    const T* from = line + v * lanes<T>;
    return Ragged && v == Width - 1 ? load_first(from, last_lanes) : load(from);
  };
  const T* const b = static_cast<const T*>(p.b) + column;
  const T* const bias = p.addend ? static_cast<const T*>(p.addend) + column : nullptr;
  T* const c = static_cast<T*>(p.c) + column;
  const Index rows = std::ssize(p.rows);

  for (Index row = 0; row < rows; row += height) {
    std::array<const T*, height> a;
    std::array<std::array<Vector<T>, Width>, height> tile;
    REEL_UNROLL
    for (int i = 0; i < height; ++i) {  // a short last tile repeats a row
      a[i] = static_cast<const T*>(p.a) + p.rows[std::min(row + i, rows - 1)].source;
      asm("" : "+r"(a[i]));  // or else the compiler adds the two offsets again for each term
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) tile[i][v] = splat(T{0});
    }
    for (const Link& term : p.terms) {
      std::array<Vector<T>, Width> line;
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) line[v] = read(b + term.target, v);
      REEL_UNROLL
      for (int i = 0; i < height; ++i) {
        const Vector<T> scale = splat(a[i][term.source]);
        REEL_UNROLL
        for (int v = 0; v < Width; ++v) tile[i][v] = hn::MulAdd(scale, line[v], tile[i][v]);
      }
    }
    const Link* const links = &p.rows[row];
    REEL_UNROLL
    for (int i = 0; i < height; ++i) {
      if (row + i >= rows) continue;
      T* const to = c + links[i].target;
      const T* const addend = adds ? to : bias;
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) {
        const Vector<T> total = addend ? hn::Add(tile[i][v], read(addend, v)) : tile[i][v];
        if (Ragged && v == Width - 1) {
          store_first(total, to + v * lanes<T>, last_lanes);
        } else {
          store(total, to + v * lanes<T>);
        }
      }
    }
  }
}

template <class T>
void multiply(const IndexedProduct& whole) {
  constexpr std::array<std::array<void (*)(const IndexedProduct&, Index, bool), 2>, 2> tiles{
      {{indexed_tiles<T, 1, false>, indexed_tiles<T, 1, true>},
       {indexed_tiles<T, 2, false>, indexed_tiles<T, 2, true>}}};
  // A panel of B should stay in the first-level cache while the rows pass it.
  constexpr Index panel_depth = 224;
  const Index depth = std::ssize(whole.terms);
  const Index panels = std::max<Index>(ceil_divide(depth, panel_depth), 1);
  IndexedProduct part = whole;
  for (Index panel = 0; panel < panels; ++panel) {
    const Index first = depth * panel / panels;
    part.terms = whole.terms.subspan(first, depth * (panel + 1) / panels - first);
    for (Index column = 0; column < whole.columns; column += 2 * lanes<T>) {
      const Index width = std::min(whole.columns - column, 2 * lanes<T>);
      tiles[width > lanes<T>][width % lanes<T> != 0](part, column, panel > 0);
    }
  }
}

}  // namespace

IndexedKernel choose_indexed(DType dtype) {
  return dtype == DType::float32 ? multiply<float> : multiply<double>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(choose_indexed);
IndexedKernel indexed_product(DType dtype) { return HWY_DYNAMIC_DISPATCH(choose_indexed)(dtype); }

}  // namespace reel::kernels
#endif
