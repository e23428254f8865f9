#define LAPACK_COMPLEX_STRUCTURE  // C's complex.h is not C++
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/gemm.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/linalg/kernels/lapack.hpp>
#include <reel/linalg/kernels/triangular.hpp>

// Calls the routine for T. The "work" forms in column-major order neither copy nor allocate.
#define REEL_LAPACK(routine, ...)                                                              \
  (kernels::SerialBlas(),                                                                      \
   std::get<sizeof(T) / 8>(std::pair{&LAPACKE_s##routine##_work, &LAPACKE_d##routine##_work})( \
       LAPACK_COL_MAJOR, __VA_ARGS__))

namespace reel::linalg {
namespace {

using kernels::PooledVector;

int narrow(Index count) {
  if (count > std::numeric_limits<int>::max()) {
    fail("linalg", "LAPACK counts in 32 bits, and this needs {} numbers in one array.", count);
  }
  return static_cast<int>(count);
}

// LAPACK adds up the size of its workspace in 32 bits too, and may wrap round to a small one.
void require_workspace_fits(Index count) { narrow(count); }
constexpr Index widest_block = 64;

// Batches of tiny matrices are common, and for one of those the general copy is all set-up.
template <class T>
void copy(Matrix<T> from, Matrix<T> to) {
  if (from.rows * from.columns > 256) return kernels::copy(from.view(), to.view());
  for (Index i = 0; i < from.rows; ++i) {
    for (Index j = 0; j < from.columns; ++j) to(i, j) = from(i, j);
  }
}

// A column-major matrix for LAPACK to overwrite.
template <class T>
struct Work {
  Work(Index height, Index width)
      : rows(narrow(height)),
        columns(narrow(width)),
        leading(std::max(rows, 1)),
        numbers(narrow(std::max<Index>(height * width, 1))) {}
  explicit Work(Matrix<T> from) : Work(from.rows, from.columns) { read(from); }

  T* data() { return numbers.data(); }
  Matrix<T> matrix() { return {data(), rows, columns, 1, leading}; }
  void read(Matrix<T> from) { copy(from, matrix()); }
  void write(Matrix<T> to) { copy(matrix().block(0, 0, to.rows, to.columns), to); }

  int rows, columns, leading;
  PooledVector<T> numbers;
};

void check(std::string_view operation, int info) {
  if (info < 0) fail(operation, "LAPACK refused its argument {}.", -info);
  if (info > 0) fail<NumericalError>(operation, "LAPACK did not converge (info {}).", info);
}

// Asks how much workspace `routine(work, size)` wants, and runs it with that.
template <class T, class Routine>
void with_workspace(std::string_view operation, const Routine& routine) {
  T wanted = 0;
  check(operation, routine(&wanted, -1));
  const int size = narrow(static_cast<Index>(wanted * 1.001) + 1);  // a float may have rounded down
  PooledVector<T> work(size);
  check(operation, routine(work.data(), size));
}

// What getrf does, by the textbook. Up to this size, that takes less time than calling it.
constexpr int most_textbook_rows = 10;

template <class T>
int eliminate(Matrix<T> a, int* pivots) {
  for (int k = 0; k < a.rows; ++k) {
    int best = k;
    for (int i = k + 1; i < a.rows; ++i) best = std::abs(a(i, k)) > std::abs(a(best, k)) ? i : best;
    if (a(best, k) == 0) return k + 1;
    pivots[k] = best + 1;
    for (int j = 0; j < a.rows; ++j) std::swap(a(k, j), a(best, j));
    for (int i = k + 1; i < a.rows; ++i) {
      const T factor = a(i, k) /= a(k, k);
      for (int j = k + 1; j < a.rows; ++j) a(i, j) -= factor * a(k, j);
    }
  }
  return 0;
}

// P A = L U. Returns the position, from 1, of the first zero on U's diagonal, or 0.
// OpenBLAS multiplies by 1 / pivot, which overflows for a subnormal one, and `info` does not tell.
template <class T>
int factor_lu(std::string_view operation, Work<T>& a, PooledVector<int>& pivots) {
  pivots.resize(a.leading);
  const int info = a.rows <= most_textbook_rows
                       ? eliminate(a.matrix(), pivots.data())
                       : REEL_LAPACK(getrf, a.rows, a.rows, a.data(), a.leading, pivots.data());
  check(operation, std::min(info, 0));
  for (Index i = 0; i < a.rows && info == 0; ++i) {
    const T pivot = a.matrix()(i, i);
    if (std::isfinite(pivot) && std::isfinite(1 / pivot)) continue;
    fail<NumericalError>(operation, "a pivot of {} is out of range for {}. Rescale the matrix.",
                         pivot, dtype_of<T>);
  }
  return info;
}

// A vector is defined only up to its sign, so make its largest entry positive.
template <class T>
void fix_signs(Matrix<T> vectors, Matrix<T> partners) {
  for (Index j = 0; j < vectors.columns; ++j) {
    T largest = 0;
    for (Index i = 0; i < vectors.rows; ++i) {
      // Entries that tie but for rounding must not take turns at deciding.
      if (std::abs(vectors(i, j)) > T(1.001) * std::abs(largest)) largest = vectors(i, j);
    }
    if (largest >= 0) continue;
    for (Index i = 0; i < vectors.rows; ++i) vectors(i, j) = -vectors(i, j);
    for (Index i = 0; i < partners.rows; ++i) partners(i, j) = -partners(i, j);
  }
}

}  // namespace

template <class T>
void Lapack<T>::solve(Matrix<T> a, Matrix<T> b) {
  Work<T> lu(a);
  PooledVector<int> pivots;
  if (const int zero = factor_lu("solve", lu, pivots)) {
    fail<NumericalError>("solve", "the matrix is singular (pivot {} of {} is zero). Try {}.", zero,
                         a.rows, "`least_squares`");
  }
  // Reel's substitution is several times as fast as getrs. It reads L's ones from the diagonal.
  const Matrix<T> factors = lu.matrix();
  PooledVector<T> diagonal(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    if (pivots[i] != i + 1) std::swap_ranges(&b(i, 0), &b(i, b.columns), &b(pivots[i] - 1, 0));
    diagonal[i] = std::exchange(factors(i, i), 1);
  }
  triangular<T>().solve(factors, false, b);
  for (Index i = 0; i < a.rows; ++i) factors(i, i) = diagonal[i];
  triangular<T>().solve(factors, true, b);
}

template <class T>
void Lapack<T>::log_determinant(Matrix<T> a, T& sign, T& log_magnitude) {
  Work<T> lu(a.transposed());  // the same determinant, and a plain copy
  PooledVector<int> pivots;
  if (factor_lu("log_determinant", lu, pivots) != 0) {
    sign = 0;
    log_magnitude = -std::numeric_limits<T>::infinity();
    return;
  }
  sign = 1;
  double total = 0;
  for (Index i = 0; i < a.rows; ++i) {
    const T pivot = lu.matrix()(i, i);
    if ((pivot < 0) != (pivots[i] != i + 1)) sign = -sign;
    total += std::log(std::abs(pivot));
  }
  log_magnitude = static_cast<T>(total);
}

template <class T>
void Lapack<T>::qr(Matrix<T> a, Matrix<T> q, Matrix<T> r) {
  const int k = narrow(r.rows);
  if (k == 0) return;
  require_workspace_fits(widest_block * a.columns);
  Work<T> packed(a);
  PooledVector<T> scales(k);
  with_workspace<T>("qr", [&](T* work, int size) {
    return REEL_LAPACK(geqrf, packed.rows, packed.columns, packed.data(), packed.leading,
                       scales.data(), work, size);
  });
  packed.write(r);
  with_workspace<T>("qr", [&](T* work, int size) {
    return REEL_LAPACK(orgqr, packed.rows, k, k, packed.data(), packed.leading, scales.data(), work,
                       size);
  });
  for (Index i = 0; i < k; ++i) {
    std::fill_n(&r(i, 0), i, T{0});
    if (r(i, i) >= 0) continue;
    for (Index j = i; j < r.columns; ++j) r(i, j) = -r(i, j);
    for (Index j = 0; j < q.rows; ++j) packed.matrix()(j, i) *= -1;
  }
  packed.write(q);
}

template <class T>
Index Lapack<T>::least_squares(Matrix<T> a, Matrix<T> b, T cutoff, Matrix<T> x) {
  const Index k = std::min(a.rows, a.columns);
  require_workspace_fits(std::max(a.rows, a.columns) + widest_block * b.columns +
                         k * (k + b.columns + 4 * widest_block));
  Work<T> left(a);
  Work<T> right(std::max(a.rows, a.columns), std::max<Index>(b.columns, 1));
  right.read(b);
  PooledVector<T> values(k + 1);
  PooledVector<int> integers(1);
  int rank = 0;
  if (k > 0) {
    with_workspace<T>("least_squares", [&](T* work, int size) {
      if (size > 0) integers.resize(integers[0] + 1);  // the query left the size there
      return REEL_LAPACK(gelsd, left.rows, left.columns, right.columns, left.data(), left.leading,
                         right.data(), right.leading, values.data(), cutoff, &rank, work, size,
                         integers.data());
    });
  }
  right.write(x);
  return rank;
}

template <class T>
void Lapack<T>::eigh(Matrix<T> a, T* values, Matrix<T> vectors) {
  if (vectors.data) require_workspace_fits(a.rows * (2 * a.rows + widest_block));
  Work<T> symmetric(a.rows, a.rows);
  for (Index j = 0; j < a.rows; ++j) {
    for (Index i = j; i < a.rows; ++i) symmetric.matrix()(i, j) = a(i, j) / 2 + a(j, i) / 2;
  }
  PooledVector<int> integers(3 + 5 * a.rows);
  with_workspace<T>("eigh", [&](T* work, int size) {
    return REEL_LAPACK(syevd, vectors.data ? 'V' : 'N', 'L', symmetric.rows, symmetric.data(),
                       symmetric.leading, values, work, size, integers.data(),
                       narrow(std::ssize(integers)));
  });
  if (!vectors.data) return;
  fix_signs(symmetric.matrix(), {});
  symmetric.write(vectors);
}

template <class T>
void Lapack<T>::svd(Matrix<T> a, Matrix<T> u, T* values, Matrix<T> v) {
  const Index k = std::min(a.rows, a.columns);
  if (k == 0) return;
  if (u.data) require_workspace_fits(k * (4 * k + 2 * widest_block));
  Work<T> copy(a);
  Work<T> left(u.rows, u.columns);
  Work<T> right(v.columns, v.rows);
  PooledVector<int> integers(8 * k);
  with_workspace<T>("svd", [&](T* work, int size) {
    return REEL_LAPACK(gesdd, u.data ? 'S' : 'N', copy.rows, copy.columns, copy.data(),
                       copy.leading, values, left.data(), left.leading, right.data(), right.leading,
                       work, size, integers.data());
  });
  if (!u.data) return;
  fix_signs(right.matrix().transposed(), left.matrix());
  left.write(u);
  right.write(v.transposed());
}

template struct Lapack<float>;
template struct Lapack<double>;

}  // namespace reel::linalg
