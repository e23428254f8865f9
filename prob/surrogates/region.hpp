// Where a surrogate has seen data. Elsewhere its predictions and their error bars are guesses.
#pragma once

#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct TrainingRegion {
  // A bool for each row. It is true if an input is beyond its training range by more than the mean
  // gap between rows, or if the row lies in a hole: 1.5 times further from the data than the
  // loneliest training row is from the others.
  Tensor is_outside(const Tensor& x) const;

  Scaling scaling;  // of the ranges onto [-1, 1]
  Frozen limits;    // on the size of each scaled input
  Frozen points;    // the scaled rows, or 2,000 of them
  double reach = 0;
};

TrainingRegion training_region(const Tensor& x);

}  // namespace reel::prob
