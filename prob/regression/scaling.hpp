// Changes of units, z = (x - centre) / scale, learned from the training rows alone.
#pragma once

#include <reel/engine/tree.hpp>
#include <reel/prob/regression/prediction.hpp>

namespace reel::prob {

// One centre and scale for each column of a matrix, or a single pair for a vector.
struct Scaling {
  Frozen centre, scale;

  Tensor operator()(const Tensor& x) const;
  Tensor restore(const Tensor& z) const;
  Prediction restore(const Prediction& scaled) const;
};

// A constant column gets scale 1 from both, and becomes exactly zero.
Scaling standard_scaling(const Tensor& x);  // to mean 0 and variance 1 (dividing by the rows)
Scaling range_scaling(const Tensor& x);     // onto [-1, 1]

Scaling no_scaling(const Tensor& x);

}  // namespace reel::prob
