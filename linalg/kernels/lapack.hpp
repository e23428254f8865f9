// The calls to LAPACKE, for float and double. Each runs on the calling thread, takes its workspace
// from the recycled blocks, and turns a bad `info` into a NumericalError. Inputs must be finite.
#pragma once

#include <reel/linalg/kernels/matrix.hpp>

namespace reel::linalg {

template <class T>
struct Lapack {
  static void solve(Matrix<T> a, Matrix<T> b);  // replaces B by inverse(A) B
  static void log_determinant(Matrix<T> a, T& sign, T& log_magnitude);
  static void qr(Matrix<T> a, Matrix<T> q, Matrix<T> r);
  static Index least_squares(Matrix<T> a, Matrix<T> b, T cutoff, Matrix<T> x);  // returns the rank

  // With no `data` for the vectors, these find only the values.
  static void eigh(Matrix<T> a, T* values, Matrix<T> vectors);
  static void svd(Matrix<T> a, Matrix<T> u, T* values, Matrix<T> v);
};

}  // namespace reel::linalg
