// Warm-up: learning the metric and the step size while the chain finds the posterior.
//
// The metric uses gradients as well as draws, as nutpie's does. For a normal with covariance C, the
// gradients have covariance C^-1, so their "geometric mean" sqrt(var(x) / var(gradient)) is exact
// after a handful of draws, however little of the distribution those have covered.
#pragma once

#include <reel/prob/mcmc/transition.hpp>

namespace reel::prob {

// Nesterov's dual averaging of the log step size, with Hoffman and Gelman's constants.
class StepSizeTuner {
 public:
  StepSizeTuner(double first, double target_acceptance);
  double next(double acceptance);
  double settled() const;

 private:
  double target_;
  double centre_;
  double log_average_;
  double shortfall_ = 0;  // the mean of target - acceptance
  double count_ = 0;
};

// Running variances, by Welford's method.
struct Spread {
  explicit Spread(std::size_t size) : mean(size), squares(size) {}
  void add(const Vector& x);

  Vector mean, squares;
  double count = 0;
};

struct AdaptationPlan {
  Index iterations = 0;
  double target_acceptance = 0.8;
  bool dense = false;
};

class Adaptation {
 public:
  // Sets the walker's first metric and step size.
  Adaptation(Walker& walker, const AdaptationPlan& plan);

  // After each of the plan's iterations.
  void update(Walker& walker, const Outcome& outcome);

 private:
  // The draws since some iteration. The metric comes from the older of two overlapping windows,
  // which is dropped when the newer has grown, so that the way in from the start is forgotten.
  struct Window {
    explicit Window(const Point& like) : x(like.x.size()), gradient(like.gradient.size()) {}
    Spread x, gradient;
    Vector all_x, all_gradients;  // only for a dense metric
  };

  void learn_metric(Walker& walker);
  void fit_scales(Metric& metric) const;
  void fit_shape(Metric& metric) const;

  AdaptationPlan plan_;
  StepSizeTuner tuner_;
  Window older_, newer_;
  Index iteration_ = 0;
};

}  // namespace reel::prob
