// How probable the data are under a Gaussian process of mean zero. These are plain differentiable
// functions, for optimisers and samplers, and add no jitter: a covariance that is not positive
// definite throws a NumericalError.
#pragma once

#include <reel/prob/gp/kernel.hpp>

namespace reel::prob {

// log N(y | 0, K). With a = inverse(K) y, the gradient of K is (a a' - inverse(K)) / 2, so a first
// derivative never goes through the factorisation.
Tensor gaussian_log_density(const Tensor& y, const Tensor& covariance);

// The same for K = kernel(x, x) + diag(noise), where the noise is one variance or one for each row.
// The value and its gradient in the kernel, the noise and y keep just two n x n arrays.
Tensor log_marginal_likelihood(const Kernel& kernel, const Tensor& noise, const Tensor& x,
                               const Tensor& y);

// Refuses a number of observations whose n x n arrays would not fit in this machine's memory.
void require_memory_for(Index observations, int arrays);

}  // namespace reel::prob
