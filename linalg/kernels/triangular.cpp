// Everything here is forward substitution on a strip: a few columns of the right side, copied
// together so that a tile of them stays in vector registers. That runs as fast as a matrix product,
// and a strip's bits do not depend on which thread takes it.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/linalg/kernels/triangular.hpp>
#include <thread>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/linalg/kernels/triangular.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

using linalg::Matrix;

constexpr int tile_rows = HWY_TARGET == HWY_AVX3 ? 8 : 4;

// For each i from `row` to `end`, x[i] = (x[i] - the sum over k < i of t(i, k) x[k]) / t(i, i),
// where a row of x is `Width` vectors. With a `depth`, x[depth + i] only loses its terms for k <
// depth.
template <class T, int Width, int Rows = tile_rows>
HWY_NOINLINE void eliminate(Matrix<T> t, Matrix<T> x, Index row, Index end, Index depth) {
  for (; row + Rows <= end; row += Rows) {
    std::array<std::array<Vector<T>, Width>, Rows> tile;
    const auto subtract = [&](int i, T factor, const std::array<Vector<T>, Width>& line) HWY_ATTR {
      REEL_UNROLL
      for (int v = 0; v < Width; ++v)
        tile[i][v] = hn::NegMulAdd(splat(factor), line[v], tile[i][v]);
    };
    REEL_UNROLL
    for (int i = 0; i < Rows * Width; ++i) {
      tile[i / Width][i % Width] = load(&x(row + i / Width, 0) + i % Width * lanes<T>);
    }
    const T* factors = &t(depth < 0 ? row : row - depth, 0);
    const T* known = x.data;
    for (Index k = depth < 0 ? row : depth; k > 0; --k) {
      std::array<Vector<T>, Width> line;
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) line[v] = load(known + v * lanes<T>);
      __builtin_prefetch(factors + 24 * t.column_stride + (Rows - 1) * t.row_stride);
      REEL_UNROLL
      for (int i = 0; i < Rows; ++i) subtract(i, factors[i * t.row_stride], line);
      factors += t.column_stride;
      known += x.row_stride;
    }
    REEL_UNROLL
    for (int i = 0; i < Rows; ++i) {
      if (depth < 0) {
        REEL_UNROLL
        for (int k = 0; k < i; ++k) subtract(i, t(row + i, row + k), tile[k]);
        const Vector<T> scale = splat(1 / t(row + i, row + i));
        REEL_UNROLL
        for (int v = 0; v < Width; ++v) tile[i][v] = hn::Mul(tile[i][v], scale);
      }
      REEL_UNROLL
      for (int v = 0; v < Width; ++v) store(tile[i][v], &x(row + i, 0) + v * lanes<T>);
    }
  }
  if constexpr (Rows > 1) {
    if (row < end) eliminate<T, Width, Rows / 2>(t, x, row, end, depth);
  }
}

template <class T>
class Strip {
 public:
  static constexpr Index widest = 3 * lanes<T>;

  Strip(Index rows, Index columns)
      : numbers{nullptr, rows, columns, columns > lanes<T> ? widest : lanes<T>} {
    numbers.data = static_cast<T*>(allocate(bytes()));
    if (columns < numbers.row_stride) clear();
  }
  ~Strip() { release(numbers.data, bytes()); }
  Strip(const Strip&) = delete;
  Strip& operator=(const Strip&) = delete;

  void clear() { std::fill_n(numbers.data, numbers.rows * numbers.row_stride, T{0}); }
  static void copy(Matrix<T> from, Matrix<T> to) {
    patch_copy(dtype_of<T>)(
        {from.rows, from.columns, from.row_stride, from.column_stride, to.row_stride, 1}, from.data,
        to.data);
  }

  void substitute(Matrix<T> lower, Index row, Index end) { run(lower, numbers, row, end, -1); }
  // For the rows X above `row` and the square S from there on: S -= X' X.
  void subtract_own_products(Index row) {
    run(numbers.transposed(), numbers, row, numbers.rows, row);
  }

  // With its rows and columns in reverse order, an upper triangle is a lower one.
  void substitute_backwards(Matrix<T> upper) {
    const Index n = numbers.rows;
    run({&upper(n - 1, n - 1), n, n, -upper.row_stride, -upper.column_stride},
        {&numbers(n - 1, 0), n, numbers.columns, -numbers.row_stride}, 0, n, -1);
  }

  Matrix<T> numbers;

 private:
  std::size_t bytes() const { return numbers.rows * numbers.row_stride * sizeof(T); }
  void run(Matrix<T> t, Matrix<T> x, Index row, Index end, Index depth) const {
    (numbers.row_stride == widest ? eliminate<T, 3> : eliminate<T, 1>)(t, x, row, end, depth);
  }
};

// Calls body(first column, width) for each strip, on several threads if there is enough work.
template <class T, class Body>
void for_each_strip(Index rows, Index columns, const Body& body) {
  constexpr Index widest = Strip<T>::widest;
  const int workers = rows * rows * columns < 16 * parallel_work ? 1 : thread_count();
  std::atomic<Index> next = 0;  // strips start in order, whichever thread asks
  parallel_for(ceil_divide(columns, widest), workers, [&](Index /*task*/, int /*worker*/) {
    const Index first = next.fetch_add(widest);
    body(first, std::min(widest, columns - first));
  });
}

// The textbook Cholesky of the square at the foot of a strip, as U = L'. Returns the number of
// positive pivots.
template <class T>
Index factor_square(Matrix<T> u) {
  for (Index i = 0; i < u.rows; ++i) {
    if (!(u(i, i) > 0 && std::isfinite(u(i, i)))) return i;
    const T root = std::sqrt(u(i, i));
    for (Index at = i / lanes<T> * lanes<T>; at < u.rows; at += lanes<T>) {
      store(hn::Div(load(&u(i, at)), splat(root)), &u(i, at));
    }
    u(i, i) = root;
    for (Index below = i + 1; below < u.rows; ++below) {
      for (Index at = below / lanes<T> * lanes<T>; at < u.rows; at += lanes<T>) {
        store(hn::NegMulAdd(splat(u(i, below)), load(&u(i, at)), load(&u(below, at))),
              &u(below, at));
      }
    }
  }
  return u.rows;
}

// Row i of L solves L x = (row i of A), using only the rows above it. So a strip of rows can start
// before the strips above have finished, and waits only if it catches up with them.
template <class T>
Index factor(Matrix<T> a) {
  std::atomic<Index> finished = 0;
  std::atomic<Index> failed = 0;
  for_each_strip<T>(a.rows, a.rows, [&](Index first, Index width) HWY_ATTR {
    if (failed > 0) return;
    try {
      Strip<T> strip(first + width, width);
      const Matrix<T> rows = a.block(first, 0, width, first + width);
      for (Index i = 0; i < width; ++i) std::fill_n(&rows(i, first + i) + 1, width - i - 1, T{0});
      strip.copy(rows.transposed(), strip.numbers);
      for (Index row = 0; row < first;) {
        const Index ready = finished;
        if (failed > 0) return;
        if (ready == row) std::this_thread::yield();
        strip.substitute(a, std::exchange(row, ready), ready);
      }
      if (first > 0) strip.subtract_own_products(first);
      const Index positive = factor_square(strip.numbers.block(first, 0, width, width));
      strip.copy(strip.numbers.transposed(), rows);
      positive < width ? failed = first + positive + 1 : finished = first + width;
    } catch (...) {
      failed = first + 1;  // or the strips below would wait for ever
      throw;
    }
  });
  return failed;
}

template <class T>
void solve(Matrix<T> triangle, bool upper, Matrix<T> b) {
  if (b.rows == 0) return;
  for_each_strip<T>(b.rows, b.columns, [&](Index first, Index width) HWY_ATTR {
    Strip<T> strip(b.rows, width);
    strip.copy(b.block(0, first, b.rows, width), strip.numbers);
    upper ? strip.substitute_backwards(triangle) : strip.substitute(triangle, 0, b.rows);
    strip.copy(strip.numbers, b.block(0, first, b.rows, width));
  });
}

// Columns of the identity go through both solves. Only the rows from the diagonal down are needed,
// and they involve only that corner of L.
template <class T>
void invert(Matrix<T> factor, Matrix<T> inverse, bool lower_only) {
  for_each_strip<T>(factor.rows, factor.rows, [&](Index first, Index width) HWY_ATTR {
    const Index rows = factor.rows - first;
    const Matrix<T> corner = factor.block(first, first, rows, rows);
    Strip<T> strip(rows, width);
    strip.clear();
    for (Index i = 0; i < width; ++i) strip.numbers(i, i) = 1;
    strip.substitute(corner, 0, rows);
    strip.substitute_backwards(corner.transposed());
    strip.copy(strip.numbers, inverse.block(first, first, rows, width));
    if (!lower_only)
      strip.copy(strip.numbers.transposed(), inverse.block(first, first, width, rows));
  });
}

}  // namespace

const linalg::TriangularKernels* triangular_kernels() {
  static constexpr linalg::TriangularKernels kernels{{factor, solve, invert},
                                                     {factor, solve, invert}};
  return &kernels;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {
HWY_EXPORT(triangular_kernels);
}

const reel::linalg::TriangularKernels& reel::linalg::all_triangular_kernels() {
  using namespace kernels;
  return *HWY_DYNAMIC_DISPATCH(triangular_kernels)();
}
#endif
