// Both kernels hold a tile of C in vector registers for the whole depth, so that each number
// loaded is used several times. They differ in which axis lies along the vector lanes.
#include <algorithm>
#include <cstring>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/memory.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/gemm.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// 4 x 3 totals, 3 loaded vectors and 1 more fill AVX2's 16 registers. AVX-512 has 32.
constexpr bool many_registers = HWY_TARGET == HWY_AVX3;
constexpr int tile_rows = many_registers ? 8 : 4;
constexpr int tile_width = 3;

template <class T, int Rows, int Width>
using Tile = std::array<std::array<Vector<T>, Width>, Rows>;

template <class T, int Rows, int Width>
HWY_INLINE Tile<T, Rows, Width> zero_tile() {
  Tile<T, Rows, Width> tile;
  REEL_UNROLL
  for (int i = 0; i < Rows * Width; ++i) tile[i / Width][i % Width] = splat(T{0});
  return tile;
}

// Copying a panel of a large B waits on memory, as its lines lie far apart. So the next panel is
// fetched into the second-level cache a few lines at a time, between the tiles of this one.
struct Lookahead {
  const void* line = nullptr;
  Index lines_left = 0;
  Index lines_at_once = 0;
  Index line_bytes = 0;
  Index stride_bytes = 0;

  HWY_INLINE void fetch_some() {
    for (Index i = 0; i < lines_at_once && lines_left > 0; ++i, --lines_left) {
      for (Index at = 0; at < line_bytes; at += cache_line)
        __builtin_prefetch(offset_by(line, at), 0, 2);
      line = offset_by(line, stride_bytes);
    }
  }
};

// A few columns of C, over part of the depth.
template <class T>
struct Panel {
  std::array<const T*, Gemm::max_terms> a, b;
  const T* addend;
  T* c;
  int terms;
  Index rows, depth;
  Index last_lanes;  // how much of the last vector is real
  MatrixStrides a_strides, b_strides, addend_strides;
  Index c_row_stride;
  mutable Lookahead next, next_a;
};

// Lanes along the columns: C[i, :] += A[i, k] B[k, :], for rows [row, end) in steps of `Rows`.
template <class T, int Rows, int Width, bool Ragged>
HWY_NOINLINE void outer_tiles(const Panel<T>& p, Index row, Index end) {
  const auto read = [&](const T* line, int v) HWY_ATTR {
    const T* from = line + v * lanes<T>;
    return Ragged && v == Width - 1 ? load_first(from, p.last_lanes) : load(from);
  };
  const Index a_row = p.a_strides.row;
  const Index a_step = p.a_strides.column;
  const Index b_step = p.b_strides.row;
  const Index c_row = p.c_row_stride;
  for (; row < end; row += Rows) {
    if constexpr (Rows >= 4) {
      p.next.fetch_some();
      p.next_a.fetch_some();
    }
    auto tile = zero_tile<T, Rows, Width>();
    int term = 0;
    do {
      const T* a = p.a[term] + row * a_row;
      const T* b = p.b[term];
      Index k = p.depth;
      do {
        std::array<Vector<T>, Width> line;
        REEL_UNROLL
        for (int v = 0; v < Width; ++v) line[v] = read(b, v);
        REEL_UNROLL
        for (int i = 0; i < Rows; ++i) {
          const Vector<T> scale = splat(a[i * a_row]);
          REEL_UNROLL
          for (int v = 0; v < Width; ++v) tile[i][v] = hn::MulAdd(scale, line[v], tile[i][v]);
        }
        a += a_step;
        b += b_step;
      } while (--k > 0);
    } while (++term < p.terms);

    if (p.addend) {
      const bool repeated = p.addend_strides.column == 0;
      REEL_UNROLL
      for (int i = 0; i < Rows; ++i) {
        const T* line = p.addend + (row + i) * p.addend_strides.row;
        REEL_UNROLL
        for (int v = 0; v < Width; ++v) {
          tile[i][v] = hn::Add(tile[i][v], repeated ? splat(*line) : read(line, v));
        }
      }
    }
    T* c = p.c + row * c_row;
    REEL_UNROLL
    for (int i = 0; i < Rows; ++i) {
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) {
        if (Ragged && v == Width - 1) {
          store_first(tile[i][v], c + i * c_row + v * lanes<T>, p.last_lanes);
        } else {
          store(tile[i][v], c + i * c_row + v * lanes<T>);
        }
      }
    }
  }
}

// Covers the rows from `row` on with tiles of `Rows`, and what is left with shorter ones.
template <class T, int Width, bool Ragged, int Rows>
HWY_INLINE void outer_rows(const Panel<T>& p, Index row) {
  const Index end = row + (p.rows - row) / Rows * Rows;
  if (row < end) outer_tiles<T, Rows, Width, Ragged>(p, row, end);
  if constexpr (Rows > 1) outer_rows<T, Width, Ragged, Rows / 2>(p, end);
}

template <class T, int Width, bool Ragged>
void outer_panel(const Panel<T>& p) {
  outer_rows<T, Width, Ragged, Width == 1 ? 8 : tile_rows>(p, 0);  // enough totals to hide latency
}

// Points a panel at part of the depth. Later parts add to what the earlier ones left in C.
template <class T>
HWY_INLINE void aim(Panel<T>& p, const Gemm& g, const GemmData& data, Index k, Index column) {
  for (int term = 0; term < g.terms; ++term) {
    p.a[term] = static_cast<const T*>(data.a[term]) + k * g.a.column;
    p.b[term] = static_cast<const T*>(data.b[term]) + k * g.b.row + column * g.b.column;
  }
  p.c = static_cast<T*>(data.c) + column;
  p.addend = data.addend ? static_cast<const T*>(data.addend) + column * g.addend.column : nullptr;
  p.addend_strides = g.addend;
  if (k > 0) {
    p.addend = p.c;
    p.addend_strides = {g.c_row_stride, 1};
  }
  p.terms = g.terms;
  p.rows = g.rows;
  p.a_strides = g.a;
  p.b_strides = g.b;
  p.c_row_stride = g.c_row_stride;
}

template <class T>
Lookahead look_ahead(const Gemm& g, const GemmData& data, Index k, Index column, Index depth,
                     Index width) {
  if (k == g.depth) return {};
  depth = std::min(depth, g.depth - k);
  width = std::min(width, g.columns - column);
  const bool by_rows = g.b.column == 1;
  const Index lines = by_rows ? depth : width;
  constexpr Index bytes = sizeof(T);
  return {.line = static_cast<const T*>(data.b[0]) + k * g.b.row + column * g.b.column,
          .lines_left = lines,
          .lines_at_once = ceil_divide(lines, g.rows / tile_rows),
          .line_bytes = (by_rows ? width : depth) * bytes,
          .stride_bytes = (by_rows ? g.b.row : g.b.column) * bytes};
}

// A streamed A is fetched one block ahead, evenly over all the tiles that use this block.
template <class T>
Lookahead look_ahead_in_a(const Gemm& g, const GemmData& data, Index k, Index depth) {
  const Index elements = g.rows * depth;
  const Index lines = elements * Index{sizeof(T)} / cache_line;
  const Index tiles =
      ceil_divide(g.rows, tile_rows) * ceil_divide(g.columns, tile_width * lanes<T>);
  return {.line = static_cast<const T*>(data.a[0]) + k * g.a.column + elements,
          .lines_left = lines,
          .lines_at_once = ceil_divide(lines, tiles),
          .line_bytes = cache_line,
          .stride_bytes = cache_line};
}

template <class T>
void outer_product_gemm(const Gemm& g, const GemmData& data) {
  // A panel of B should stay in the first-level cache while the rows of A stream past it.
  constexpr Index panel_width = tile_width * lanes<T>;
  constexpr Index panel_depth = 256;
  constexpr std::array<std::array<void (*)(const Panel<T>&), 2>, tile_width> panels{
      {{outer_panel<T, 1, false>, outer_panel<T, 1, true>},
       {outer_panel<T, 2, false>, outer_panel<T, 2, true>},
       {outer_panel<T, 3, false>, outer_panel<T, 3, true>}}};
  alignas(cache_line) std::array<T, panel_depth * panel_width> packed;
  // B is copied if its columns are not adjacent, or if its rows would evict one another.
  const Index extent = std::max(g.b.row * g.depth, g.b.column * g.columns) * g.terms;
  const bool spread = extent > 8192 && g.rows >= 32;
  const bool pack = (g.b.column != 1 && g.columns > 1) || spread;
  const Index most_depth = g.terms == 1 ? panel_depth : panel_depth / g.terms;

  Panel<T> p;
  for (Index k = 0; k < g.depth; k += most_depth) {
    p.depth = std::min(most_depth, g.depth - k);
    if (g.streams_a) p.next_a = look_ahead_in_a<T>(g, data, k, p.depth);
    Index column = 0;
    // A single row needs a wider tile to have enough totals in flight.
    for (; g.rows == 1 && !pack && column + 8 * lanes<T> <= g.columns; column += 8 * lanes<T>) {
      aim(p, g, data, k, column);
      outer_tiles<T, 1, 8, false>(p, 0, 1);
    }
    while (column < g.columns) {
      const Index vectors_left = ceil_divide(g.columns - column, lanes<T>);
      const Index vectors = vectors_left == 4 ? 2 : std::min<Index>(vectors_left, tile_width);
      const Index width = std::min(vectors * lanes<T>, g.columns - column);
      p.last_lanes = width - (vectors - 1) * lanes<T>;
      aim(p, g, data, k, column);
      for (int term = 0; pack && term < g.terms; ++term) {
        T* buffer = packed.data() + term * p.depth * panel_width;
        patch_copy(dtype_of<T>)({p.depth, width, g.b.row, g.b.column, panel_width, 1}, p.b[term],
                                buffer);
        p.b[term] = buffer;
        p.b_strides = {panel_width, 1};
      }
      column += width;
      if (spread)
        p.next = look_ahead<T>(g, data, column < g.columns ? k : k + p.depth, column % g.columns,
                               p.depth, panel_width);
      panels[vectors - 1][p.last_lanes < lanes<T>](p);
    }
  }
}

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

template <class T>
GemmKernel choose_for(const Gemm& g) {
  if (g.a.column != 1 || g.b.row != 1 || g.depth < lanes<T> / 2) return outer_product_gemm<T>;
  // In multiply-adds of whole vectors. Dot products end with a sum across lanes for each element
  // of C; the other kernel has to transpose B, and leaves lanes idle if there are few columns.
  const Index dot_cost = g.rows * g.columns * (ceil_divide(g.depth, lanes<T>) * g.terms + 3);
  const Index outer_cost =
      g.depth * g.terms * (g.rows * ceil_divide(g.columns, lanes<T>) + g.columns);
  return dot_cost <= outer_cost ? dot_product_gemm<T> : outer_product_gemm<T>;
}

}  // namespace

GemmKernel choose_gemm(DType dtype, const Gemm& gemm) {
  return dtype == DType::float32 ? choose_for<float>(gemm) : choose_for<double>(gemm);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(choose_gemm);
GemmKernel own_gemm(DType dtype, const Gemm& gemm) {
  return HWY_DYNAMIC_DISPATCH(choose_gemm)(dtype, gemm);
}

}  // namespace reel::kernels
#endif
