// Cubic radial basis functions: f(x) = sum_i c_i |x - x_i|^3 + a linear function, on standardised
// inputs. On one input this is the natural cubic spline. It has no length to tune.
#pragma once

#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct RadialBasis {
  // Added to the diagonal of |x_i - x_j|^3. By default the best by exact leave-one-out error; 0
  // interpolates.
  std::optional<double> smoothing;

  static constexpr Index most_rows = 3000;
};

struct RadialModel {
  // The variances are those of the matching Gaussian process, scaled to the leave-one-out errors.
  Prediction predict(const Tensor& x) const;
  Tensor mean(const Tensor& x) const;

  Scaling x_scaling, y_scaling;
  Frozen centres, weights, linear;  // `linear` has the constant first
  double smoothing = 0;
  double error_scale = 0;  // from that process's variances to the standardised y's
  // With K the smoothed cubes and P the linear functions at the centres: pseudo-inverse(P)', K
  // times that, and R such that weights = R R' y.
  Frozen linear_weights, their_cubes, root;
};

RadialModel fit(const RadialBasis& method, const Tensor& x, const Tensor& y);

}  // namespace reel::prob
