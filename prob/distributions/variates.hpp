// The draws that have no closed form. Each inverts a distribution function, so it takes a fixed
// number of uniform numbers, where a rejection loop could not be recorded.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::prob {

// Logarithms of Gamma(concentration, 1) draws, which stay finite where the draws would underflow.
// They have a first derivative in the concentration, and throw under a second.
Tensor log_gamma_variates(Rng& rng, const Tensor& concentration, const Shape& shape);

Tensor poisson_variates(Rng& rng, const Tensor& rate, const Shape& shape);
Tensor binomial_variates(Rng& rng, const Tensor& trials, const Tensor& probability,
                         const Shape& shape);

}  // namespace reel::prob
