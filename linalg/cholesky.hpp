// Symmetric positive definite matrices, as L L' with L lower triangular.
//
// Throughout linalg, leading axes are a batch and broadcast, and a right side is one vector [n] or
// columns [..., n, k]. Input that is not finite, and a factorisation that fails, throw a
// NumericalError, which samplers and line searches take as a rejected step.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

// L, for the symmetric part of A. So the gradient is symmetric too.
Tensor cholesky(const Tensor& a);

struct JitteredCholesky {
  Tensor factor;  // of A + jitter I
  Tensor jitter;  // 0 if none was needed; a constant to derivatives
};

// For a matrix that may be singular to rounding: tries no jitter, and then ten times more at each
// failure, up to 1e-4 of the mean diagonal entry (1e-2 in float32).
JitteredCholesky cholesky_with_jitter(const Tensor& a);

// These take the factor L, and read only its lower triangle.
Tensor cholesky_solve(const Tensor& factor, const Tensor& b);  // inverse(A) B
Tensor cholesky_inverse(const Tensor& factor);                 // inverse(A)
Tensor cholesky_log_determinant(const Tensor& factor);         // log det A

}  // namespace reel::linalg
