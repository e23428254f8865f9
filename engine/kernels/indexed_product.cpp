// As in gemm.cpp, a tile of C stays in vector registers, with the columns along the lanes.
#include <algorithm>
#include <cstring>
#include <reel/engine/kernels/indexed_product.hpp>
#include <reel/engine/kernels/memory.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/indexed_product.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/gemm-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

template <class T, int Height, int Width, class Read>
HWY_INLINE Tile<T, Height, Width> add_terms(const std::array<const T*, Height>& a, const T* b,
                                            std::span<const Link> terms, const Read& read) {
  auto tile = zero_tile<T, Height, Width>();
  for (const Link& term : terms) {
    std::array<Vector<T>, Width> line;
    REEL_UNROLL
    for (int v = 0; v < Width; ++v) line[v] = read(b + term.target, v);
    REEL_UNROLL
    for (int i = 0; i < Height; ++i) {
      const Vector<T> scale = splat(a[i][term.source]);
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) tile[i][v] = hn::MulAdd(scale, line[v], tile[i][v]);
    }
  }
  return tile;
}

// A tile one vector wide loads an element of A for every multiply-add, and loads set its speed.
// So two neighbouring floats are loaded as one double, to meet two rows of B zipped together.
template <class T, int Height, class Read>
HWY_INLINE Tile<T, Height, 1> add_paired_terms(const std::array<const T*, Height>& a, const T* b,
                                               std::span<const Link> terms, const Read& read) {
  using Two = std::array<Vector<T>, 2>;
  const auto zip = [](const Two& two) HWY_ATTR {
    return Two{InterleaveLower(Tag<T>(), two[0], two[1]),
               InterleaveUpper(Tag<T>(), two[0], two[1])};
  };
  std::array<Two, Height> totals;
  REEL_UNROLL
  for (Two& total : totals) total = {splat(T{0}), splat(T{0})};
  for (const Link *term = terms.data(), *end = term + terms.size(); term != end; term += 2) {
    const Two line = zip({read(b + term[0].target, 0), read(b + term[1].target, 0)});
    REEL_UNROLL
    for (int i = 0; i < Height; ++i) {
      double pair = 0;
      std::memcpy(&pair, a[i] + term->source, sizeof pair);
      const Vector<T> scale = hn::BitCast(Tag<T>(), splat(pair));
      REEL_UNROLL
      for (int v = 0; v < 2; ++v) totals[i][v] = hn::MulAdd(scale, line[v], totals[i][v]);
    }
  }
  Tile<T, Height, 1> tile;
  REEL_UNROLL
  for (int i = 0; i < Height; ++i) {
    const Two apart = zip(zip(totals[i]));  // three zips are the identity
    tile[i][0] = hn::Add(apart[0], apart[1]);
  }
  return tile;
}

// `Width` vectors of columns from `column` on. With `adds`, to what is already in C.
template <class T, int Width, bool Ragged>
HWY_NOINLINE void indexed_tiles(const IndexedProduct& p, Index column, bool adds) {
  // Each row of a tile takes an address register, and nine suit a 3 x 3 window.
  constexpr int height = Width == 1 || many_registers ? 9 : 6;
  const Index last_lanes = p.columns - column - (Width - 1) * lanes<T>;
  const auto read = [&](const T* line, int v) HWY_ATTR {
    const T* from = line + v * lanes<T>;
    return Ragged && v == Width - 1 ? load_first(from, last_lanes) : load(from);
  };
  const T* const b = static_cast<const T*>(p.b) + column;
  const T* const bias = p.addend ? static_cast<const T*>(p.addend) + column : nullptr;
  T* const c = static_cast<T*>(p.c) + column;
  std::array<Link, height> last_rows;  // a short last tile repeats a row

  for (const Link *rows = p.rows.data(), *end = rows + p.rows.size(); rows != end;) {
    const Index count = std::min<Index>(end - rows, height);
    const Link* const links = count == height ? rows : last_rows.data();
    if (count < height) std::fill(std::copy(rows, end, last_rows.begin()), last_rows.end(), *rows);
    rows += count;
    std::array<const T*, height> a;
    REEL_UNROLL
    for (int i = 0; i < height; ++i) {
      a[i] = static_cast<const T*>(p.a) + links[i].source;
      asm("" : "+r"(a[i]));  // or else the compiler adds the two offsets again for each term
    }
    Tile<T, height, Width> tile;
    if constexpr (many_registers && Width == 1 && std::is_same_v<T, float>) {
      tile = p.is_paired ? add_paired_terms<T, height>(a, b, p.terms, read)
                         : add_terms<T, height, 1>(a, b, p.terms, read);
    } else {
      tile = add_terms<T, height, Width>(a, b, p.terms, read);
    }
    if (adds || bias) {
      REEL_UNROLL
      for (int i = 0; i < height * Width; ++i) {
        Vector<T>& total = tile[i / Width][i % Width];
        total = hn::Add(total, read(adds ? c + links[i / Width].target : bias, i % Width));
      }
    }
    REEL_UNROLL
    for (int i = 0; i < height * Width; ++i) {
      T* const to = c + links[i / Width].target + i % Width * lanes<T>;
      if (Ragged && i % Width == Width - 1) {
        store_first(tile[i / Width][i % Width], to, last_lanes);
      } else {
        store(tile[i / Width][i % Width], to);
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
  const auto start_of = [&](Index panel) {
    return std::min(round_up(depth * panel / panels, 2), depth);
  };
  IndexedProduct part = whole;
  for (Index panel = 0; panel < panels; ++panel) {
    part.terms = whole.terms.subspan(start_of(panel), start_of(panel + 1) - start_of(panel));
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
