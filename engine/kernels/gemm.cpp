// The main kernel of a matrix product. It holds a tile of C in vector registers for the whole
// depth, so that each number loaded is used several times. C's columns lie along the vector lanes.
#include <algorithm>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/memory.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/gemm.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/gemm-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// 4 x 3 totals, 3 loaded vectors and 1 more fill AVX2's 16 registers.
constexpr int tile_rows = many_registers ? 8 : 4;
constexpr int tile_width = 3;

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

template <class T>
struct FetchingPanel : Panel<T> {
  mutable Lookahead next, next_a;
};

// Lanes along the columns: C[i, :] += A[i, k] B[k, :], for rows [row, end) in steps of `Rows`.
template <class T, int Rows, int Width, bool Ragged>
HWY_NOINLINE void outer_tiles(const FetchingPanel<T>& p, Index row, Index end) {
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
HWY_INLINE void outer_rows(const FetchingPanel<T>& p, Index row) {
  const Index end = row + (p.rows - row) / Rows * Rows;
  if (row < end) outer_tiles<T, Rows, Width, Ragged>(p, row, end);
  if constexpr (Rows > 1) outer_rows<T, Width, Ragged, Rows / 2>(p, end);
}

template <class T, int Width, bool Ragged>
void outer_panel(const FetchingPanel<T>& p) {
  outer_rows<T, Width, Ragged, Width == 1 ? 8 : tile_rows>(p, 0);  // enough totals to hide latency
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
  constexpr std::array<std::array<void (*)(const FetchingPanel<T>&), 2>, tile_width> panels{
      {{outer_panel<T, 1, false>, outer_panel<T, 1, true>},
       {outer_panel<T, 2, false>, outer_panel<T, 2, true>},
       {outer_panel<T, 3, false>, outer_panel<T, 3, true>}}};
  alignas(cache_line) std::array<T, panel_depth * panel_width> packed;
  // B is copied if its columns are not adjacent, or if its rows would evict one another.
  const Index extent = std::max(g.b.row * g.depth, g.b.column * g.columns) * g.terms;
  const bool spread = extent > 8192 && g.rows >= 32;
  const bool pack = (g.b.column != 1 && g.columns > 1) || spread;
  const Index most_depth = g.terms == 1 ? panel_depth : panel_depth / g.terms;

  FetchingPanel<T> p;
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

template <class T>
GemmKernel choose_for(const Gemm& g) {
  if (g.a.column != 1 || g.b.row != 1 || g.depth < lanes<T> / 2) return outer_product_gemm<T>;
  // In multiply-adds of whole vectors. Dot products end with a sum across lanes for each element
  // of C; the other kernel has to transpose B, and leaves lanes idle if there are few columns.
  const Index dot_cost = g.rows * g.columns * (ceil_divide(g.depth, lanes<T>) * g.terms + 3);
  const Index outer_cost =
      g.depth * g.terms * (g.rows * ceil_divide(g.columns, lanes<T>) + g.columns);
  return dot_cost <= outer_cost ? dot_gemm(dtype_of<T>) : outer_product_gemm<T>;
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
