// Derivatives of a black box by finite differences, with a step for each input that is searched
// for, since no rule from the size of x is right both at zero and for inputs of every magnitude.
#pragma once

#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {

struct DifferenceOptions {
  double precision = 0x1p-52;  // of the output, relative: 1e-6 for one printed with six digits
  Tensor scales;  // over which the output changes, to start the search; by default |x|, or 1 at 0
};

struct Differences {
  double value = 0;
  Tensor gradient, gradient_error;  // NaN where the runs fail on both sides
  Tensor hessian;                   // if asked for
};

Differences finite_differences(const Simulator& simulator, const Tensor& point, bool with_hessian,
                               const DifferenceOptions& options = {});

}  // namespace reel::prob
