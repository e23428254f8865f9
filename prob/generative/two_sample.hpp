// How far apart two distributions are, judged from samples alone.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

// The squared maximum mean discrepancy (Gretton and others, 2012) of two sets of rows,
//   E k(a, a') + E k(b, b') - 2 E k(a, b),  with k(a, b) = exp(-|a - b|^2 / (2 bandwidth^2)).
// The estimate is unbiased, so for one distribution it scatters about 0, and may be negative.
// Detail finer than the bandwidth is hardly seen.
double squared_mmd(const Tensor& a, const Tensor& b, double bandwidth);

}  // namespace reel::prob
