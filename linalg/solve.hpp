// Square linear systems, and determinants. A right side is one vector [n] or columns [..., n, k].
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

struct TriangularOptions {
  bool upper = false;       // which triangle of T is read
  bool transposed = false;  // solve T' X = B
};

// X such that T X = B, for a lower triangular T unless told otherwise.
Tensor solve_triangular(const Tensor& triangle, const Tensor& b, TriangularOptions options = {});

// By LU with row pivoting. A zero pivot throws a NumericalError.
Tensor solve(const Tensor& a, const Tensor& b);
Tensor inverse(const Tensor& a);

struct SignedLog {
  Tensor sign;           // 1, -1, or 0 for a singular matrix
  Tensor log_magnitude;  // -inf for a singular matrix, where a derivative throws
};
SignedLog signed_log_determinant(const Tensor& a);

Tensor log_determinant(const Tensor& a);  // log |det A|
Tensor determinant(const Tensor& a);

}  // namespace reel::linalg
