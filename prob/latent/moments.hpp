#pragma once

#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct Moments {
  Scaling scaling;    // the mean, and the sd if standardised or else 1
  Tensor covariance;  // [inputs, inputs] of the scaled data, dividing by the rows
};

// One pass over x [rows, inputs], in float64, that loses no digits to a large offset. The result
// is a constant to derivatives.
Moments moments(const Tensor& x, bool standardize = false);

}  // namespace reel::prob
