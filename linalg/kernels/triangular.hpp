// Cholesky factors, and what is done with them. All work in place on matrices whose columns are
// adjacent, and give the same bits on any number of threads.
#pragma once

#include <limits>
#include <reel/engine/error.hpp>
#include <reel/linalg/kernels/matrix.hpp>
#include <utility>

namespace reel::linalg {

template <class T>
struct Triangular {
  // Replaces the lower triangle of A by that of L, where L L' = A. Returns 0, or else the size of
  // the first leading block that is not positive definite. The upper triangle is left undefined.
  Index (*factor)(Matrix<T> a);

  // Replaces B by inverse(T) B. T may be a transposed view, and only one triangle of it is read.
  void (*solve)(Matrix<T> triangle, bool upper, Matrix<T> b);

  // Writes inverse(L L'), or at least its lower triangle.
  void (*invert)(Matrix<T> factor, Matrix<T> inverse, bool lower_only);
};

using TriangularKernels = std::pair<Triangular<float>, Triangular<double>>;
const TriangularKernels& all_triangular_kernels();  // for the current SIMD target

template <class T>
const Triangular<T>& triangular() {
  return std::get<Triangular<T>>(all_triangular_kernels());
}

template <class T>
void require_invertible(std::string_view operation, Matrix<T> triangle) {
  for (Index i = 0; i < triangle.rows; ++i) {
    if (triangle(i, i) != 0) continue;
    fail<NumericalError>(operation, "the matrix is singular: diagonal entry {} is zero.", i);
  }
}

// A pivot that is all rounding error passes or fails by luck, and solves with it are noise.
template <class T>
bool has_vanishing_pivot(Matrix<T> a, Matrix<T> factor) {
  for (Index i = 0; i < a.rows; ++i) {
    if (factor(i, i) * factor(i, i) <= 8 * std::numeric_limits<T>::epsilon() * a(i, i)) return true;
  }
  return false;
}

// What to add to the diagonal once `jitter` has failed; 0 when it is time to give up.
template <class T>
T next_jitter(Matrix<T> a, T jitter) {
  double scale = 0;
  for (Index i = 0; i < a.rows; ++i) scale += a(i, i) / static_cast<double>(a.rows);
  constexpr bool single = sizeof(T) == 4;
  const double next = jitter > 0 ? 10 * jitter : scale * (single ? 1e-6 : 1e-12);
  return next > 0 && next < scale * (single ? 2e-2 : 2e-4) ? static_cast<T>(next) : 0;
}

}  // namespace reel::linalg
