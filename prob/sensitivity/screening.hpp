// Finding the few inputs that matter among many, even from fewer runs than inputs. If the response
// is near linear and most slopes are near zero, the lasso recovers the rest.
#pragma once

#include <reel/prob/regression/linear.hpp>

namespace reel::prob {

// The positions of the inputs, from the largest size of effect to the smallest.
Tensor ranking(const Tensor& effects);

struct Screening {
  LinearModel model;
  Tensor effects;  // the change in the output for one sd of each input; zero for those left out
  Index selected = 0;
  // The share of the variance that held-out runs confirm. Near 0, the effects are not to be
  // trusted.
  double explained = 0;
  Index failed_runs = 0;
};

// NaN marks a failed run. The penalty is chosen by cross-validation.
Screening screen_by_lasso(const Tensor& points, const Tensor& outputs, std::uint64_t seed = 0);

}  // namespace reel::prob
