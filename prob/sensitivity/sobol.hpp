// Sobol indices: the shares of the output's variance that each input causes. The first-order index
// is what the input causes alone, and the total index adds all its interactions.
//
// Saltelli's design is made of groups of inputs + 2 runs: two independent points A and B, and then
// A with each input in turn taken from B. The estimators are those of Saltelli and others (2010).
#pragma once

#include <reel/prob/regression/prediction.hpp>
#include <reel/prob/sensitivity/designs.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {

struct SobolOptions {
  Index groups = 1024;    // for a design that is made here; best a power of two
  Index resamples = 200;  // of whole groups, for the intervals; 0 for no intervals
  double confidence = 0.95;
};

struct SobolIndices {
  Tensor first, total;  // [inputs]
  Band first_band, total_band;
  double mean = 0, variance = 0;  // of the output
  Index runs = 0, failed_runs = 0;
  Index groups = 0, dropped_groups = 0;  // a failed run takes its whole group with it
};

// [groups (inputs + 2), inputs]
Tensor saltelli_design(const Inputs& inputs, Index groups, Rng& rng);

// The first run that is out of place in a Saltelli design, or -1 if there is none.
Index saltelli_fault(const Tensor& points);

// From runs made elsewhere, with NaN for those that failed. Any other design or order is refused.
SobolIndices sobol_indices(const Tensor& points, const Tensor& outputs, Rng& rng,
                           const SobolOptions& options = {});

// Makes the design and the runs too.
SobolIndices sobol_indices(const Simulator& simulator, const Inputs& inputs, Rng& rng,
                           const SobolOptions& options = {});

}  // namespace reel::prob
