// An acquisition function says how much a run at x is worth, given a normal belief about the
// objective there. All of these are for minimising, and are differentiable.
#pragma once

#include <functional>
#include <reel/prob/gp/model.hpp>

namespace reel::prob {

// E max(best - f, 0) for f ~ Normal(mean, sd). The sd may be 0.
Tensor expected_improvement(const Tensor& mean, const Tensor& sd, const Tensor& best);

// Its logarithm, which keeps its digits and its slope where the improvement itself underflows
// (Ament and others 2023, "Unexpected improvements to expected improvement").
Tensor log_expected_improvement(const Tensor& mean, const Tensor& sd, const Tensor& best);

// The log of the probability that f < best, for a positive sd. It does not underflow either.
Tensor log_probability_of_improvement(const Tensor& mean, const Tensor& sd, const Tensor& best);

using RowFunction = std::function<Tensor(const Tensor&)>;  // [rows, inputs] to [rows]

// For Thompson sampling: a whole function drawn from the posterior, which can be evaluated and
// differentiated anywhere. The model must be exact, with one Matern or rbf kernel.
RowFunction draw_function(const GpModel& model, Rng& rng, Index features = 1024);

// The highest point found on the unit cube, as [1, inputs]: L-BFGS climbs from the best few of
// the candidates, which are rows.
Tensor maximize_on_cube(const RowFunction& function, const Tensor& candidates, Index starts = 6);

}  // namespace reel::prob
