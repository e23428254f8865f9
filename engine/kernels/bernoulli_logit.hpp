// The log likelihood of a logistic regression and its slope, from one exponential.
#pragma once

#include <reel/engine/shape.hpp>

namespace reel::kernels {

// `data` points to four dense arrays: the inputs k and x, and then the outputs
// k x - log(1 + exp x), which is -infinity unless 0 <= k <= 1, and k - sigmoid(x).
using BernoulliLogitLoop = void (*)(Index begin, Index end, void* const* data);
BernoulliLogitLoop bernoulli_logit(DType dtype);

}  // namespace reel::kernels
