// Pieces that the densities share.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

// `log_density` where margin >= 0, otherwise -infinity. Unlike `where`, it costs the backward
// sweep nothing; the gradient at a point outside the support has no meaning.
Tensor only_inside(const Tensor& margin, const Tensor& log_density);

// x where it is positive, otherwise NaN.
Tensor if_positive(const Tensor& x);

// count * log(probability), which is 0 for a count of 0 even if the probability is 0.
Tensor times_log(const Tensor& count, const Tensor& probability);

// A margin for `only_inside`: x if it is whole, otherwise -1.
Tensor whole(const Tensor& x);

// lgamma(x + k) - lgamma(x), without the cancellation that this has for a large x.
Tensor log_rising_factorial(const Tensor& x, const Tensor& k);

Tensor log_beta(const Tensor& a, const Tensor& b);

}  // namespace reel::prob
