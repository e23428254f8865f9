// What the optimiser believes about the objective: a Gaussian process on the unit cube. It differs
// from a plain `fit` in two ways that few, clustered runs call for. The hyperparameters have
// priors, and values far above the usual ones are compressed if that makes the data more probable.
#pragma once

#include <reel/prob/gp/model.hpp>

namespace reel::prob {

struct Belief {
  GpModel process;  // of the warped values
  // warped = scaling(asinh((y - least) / knee)), or without the asinh if the knee is 0.
  double least = 0, knee = 0;
  Scaling scaling;

  Tensor warp(const Tensor& y) const;

  // In the objective's units: the median, and the variances to first order.
  Prediction predict(const Tensor& x) const;
};

// The noise is learnt if it is not given.
Belief fit_belief(const Tensor& x, const Tensor& y, std::optional<double> noise_sd, Rng& rng);

// A process that is positive where runs succeed, from a bool for each row.
GpModel fit_success(const Tensor& x, const Tensor& succeeded, Rng& rng);

// The process as if runs at x had given just what it expects: its mean stays, and its doubt there
// goes (the kriging believer of Ginsbourger, Le Riche and Carraro, 2010).
GpModel believing(const GpModel& process, const Tensor& x);

}  // namespace reel::prob
