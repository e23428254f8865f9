// Morris's screening (1991), which needs no linearity. A trajectory crosses a grid in inputs + 1
// runs, moving one input at a time. Each move gives an elementary effect: the change in the output,
// divided by the move as a fraction of the input's range (strictly, of its probability).
#pragma once

#include <reel/prob/sensitivity/designs.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {

struct MorrisOptions {
  Index trajectories = 20;
  Index levels = 4;  // even; an unbounded input's go from its 2.5% to its 97.5% quantile
};

struct MorrisEffects {
  Tensor mean;        // [inputs]: mu, whose sign is the direction
  Tensor mean_size;   // mu*, the mean absolute effect, for ranking (Campolongo and others, 2007)
  Tensor sd;          // sigma; large for an input that is nonlinear or interacts
  Tensor size_error;  // the standard error of mean_size
  Tensor counts;      // of effects: a failed run costs the two beside it. With none, all are NaN
  Index runs = 0, failed_runs = 0;
};

// [trajectories (inputs + 1), inputs]
Tensor morris_design(const Inputs& inputs, Rng& rng, const MorrisOptions& options = {});

// Whether these are whole trajectories, each in its order.
bool is_morris_design(const Tensor& points);

// From runs made elsewhere, with NaN for those that failed.
MorrisEffects morris_effects(const Inputs& inputs, const Tensor& points, const Tensor& outputs);

MorrisEffects morris_effects(const Simulator& simulator, const Inputs& inputs, Rng& rng,
                             const MorrisOptions& options = {});

}  // namespace reel::prob
