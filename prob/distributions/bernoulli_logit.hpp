#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

// k x - softplus(x) for log odds x, or -infinity unless 0 <= k <= 1. Both have one float dtype.
// It is one op, so that the value and the slope share their exponential.
Tensor log_bernoulli_logit(const Tensor& k, const Tensor& log_odds);

}  // namespace reel::prob
