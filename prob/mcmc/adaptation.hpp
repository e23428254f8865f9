// Warm-up: learning the metric and the step size while the chain finds the posterior.
//
// The metric uses gradients as well as draws, as nutpie's does. For a normal with covariance C, the
// gradients have covariance C^-1, so their "geometric mean" sqrt(var(x) / var(gradient)) is exact
// after a handful of draws, however little of the distribution those have covered.
#pragma once

#include <cmath>
#include <reel/prob/mcmc/transition.hpp>

namespace reel::prob {

// Finds the step size at which the mean acceptance meets a target, by the method of Robbins and
// Monro (1951): the log step follows each miss, by less and less, and is averaged at the end.
class StepSizeTuner {
 public:
  explicit StepSizeTuner(double first) : log_step_(std::log(first)), log_average_(log_step_) {}
  double next(double acceptance, double target);
  double settled() const { return std::exp(log_average_); }

 private:
  double log_step_;
  double log_average_;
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

  double wanted_acceptance() const;
  void learn_metric(Walker& walker);
  void fit_scales(Metric& metric) const;
  void fit_shape(Metric& metric) const;

  AdaptationPlan plan_;
  StepSizeTuner tuner_;
  Window older_, newer_;
  Index iteration_ = 0;
  double divergences_ = 0;  // since the chain arrived
};

}  // namespace reel::prob
