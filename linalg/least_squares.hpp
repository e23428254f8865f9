// Rectangular systems: QR, and least squares of any shape and rank.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

// A [m, n] = Q [m, k] R [k, n], with k = min(m, n). Q has orthonormal columns, and R is upper
// triangular with no negative diagonal entry. Derivatives need the first k columns independent.
struct Qr {
  Tensor q, r;
};
Qr qr(const Tensor& a);

struct LeastSquares {
  Tensor solution;  // the shortest X among those that minimise |A X - B|
  Tensor rank;      // int64
};

// By the SVD. Singular values below `cutoff` times the largest count as zero; 0 stands for
// max(m, n) times the dtype's epsilon, where for float32 the longer side counts as at most 256.
// Derivatives take the rank to be constant.
LeastSquares least_squares(const Tensor& a, const Tensor& b, double cutoff = 0);

Tensor pseudo_inverse(const Tensor& a, double cutoff = 0);

}  // namespace reel::linalg
