// Eigenvalues and singular values. Vectors are columns, each with its largest entry positive (for
// the SVD, each column of V).
//
// Where values repeat, their vectors are not unique. The gradient of a function of the values alone
// is still right; one that depends on the choice of vectors throws a NumericalError.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {
class Rng;
}

namespace reel::linalg {

// A = vectors diag(values) vectors', for the symmetric part of A.
struct Eigenpairs {
  Tensor values, vectors;
};
Eigenpairs eigh(const Tensor& a);                         // in increasing order
Eigenpairs truncated_eigh(const Tensor& a, Index count);  // the largest, in decreasing order
Tensor eigenvalues(const Tensor& a);                      // in increasing order

// A [m, n] = U [m, k] diag(values) V', with V [n, k], k = min(m, n), and decreasing values.
struct Svd {
  Tensor u, values, v;
};
Svd svd(const Tensor& a);
Svd truncated_svd(const Tensor& a, Index count);  // the largest, exactly
Tensor singular_values(const Tensor& a);

struct RandomizedSvdOptions {
  Index oversampling = 10;
  Index iterations = 4;
};

// The largest `count`, approximately, at the cost of a few products with A.
Svd randomized_svd(const Tensor& a, Index count, Rng& rng, RandomizedSvdOptions options = {});

}  // namespace reel::linalg
