// Minimises a sum of squared residuals by Levenberg and Marquardt's method, in the trust-region
// form of Moré (1978): each step is the best one for the linearised residuals within a radius,
// and the radius follows how well that prediction came true. nonlinear.hpp is the usual way in.
#pragma once

#include <functional>
#include <optional>
#include <reel/nn/optim/minimize.hpp>

namespace reel::prob {

struct NonlinearOptions {
  Index max_iterations = 2000;  // for each attempt
  Index max_attempts = 6;
  // If it is known, as for residuals divided by their error bars (then 1). By default it is
  // estimated as rss / degrees of freedom.
  std::optional<double> noise_variance;
  // Called after each step with the steps so far and the rss; return false to stop.
  std::function<bool(Index, double)> monitor;
};

// Vectors follow the order of `flatten_parameters`.
struct NonlinearReport {
  nn::Stop stop = nn::Stop::bad_start;
  Frozen values;
  Frozen standard_errors;     // infinite where undetermined
  Frozen covariance_root;     // the covariance is this times its transpose
  Frozen undetermined;        // bool: the residuals do not feel it, or other parameters can undo it
  double rss = 0;             // the residual sum of squares
  double noise_variance = 0;  // NaN with no degrees of freedom
  bool noise_is_known = false;
  Index degrees_of_freedom = 0;  // the residuals less the rank of their Jacobian
  Index iterations = 0;          // over all attempts
  Index attempts = 0;

  // No parameter has more than a thousandth of its standard error, or rounding, still to go.
  bool converged() const { return stop == nn::Stop::converged; }
  Tensor covariance() const;
};

// Functions of a float64 vector [parameters], which give [rows] and [rows, parameters].
struct Residuals {
  std::function<Tensor(const Tensor&)> values, jacobian;
};

// 1 for the parameters that act linearly together: moving them leaves their columns as they were.
Tensor linear_parameters(const Residuals& residuals, const Tensor& x);

// An attempt that stalls, or ends with a parameter undetermined, is repeated: with another scaling
// and first radius, with the linear parameters solved for first, and at last from a nudged start.
// The best is returned.
NonlinearReport levenberg_marquardt(const Residuals& residuals, const Tensor& start,
                                    const NonlinearOptions& options = {});

}  // namespace reel::prob
