// Sobol indices from the runs of any design, through a surrogate: in closed form for polynomial
// chaos, and otherwise by Saltelli's design on the surrogate's mean.
//
//   const SurrogateIndices indices = sobol_indices(GaussianProcess{}, inputs, x, y, rng);
//
// The intervals add three doubts: how the indices move when a fifth of the runs is left out (the
// jackknife), the error of sampling, and the variance that the surrogate does not explain, which
// could belong to any input.
#pragma once

#include <reel/prob/sensitivity/sobol.hpp>
#include <reel/prob/surrogates/surrogate.hpp>

namespace reel::prob {

struct SurrogateIndices : SobolIndices {
  SurrogateModel model;  // fitted to all the runs that succeeded
  Tensor held_out;       // each of those runs, as predicted by a fit that did not see it
  double explained = 0;  // by those predictions, as a share of the variance; distrust below 0.9
  double outside = 0;    // the share of the inputs' probability that is beyond the runs' region
};

// A NaN or infinity in `outputs` is a failed run, which is counted and left out.
SurrogateIndices sobol_indices(Surrogate method, const Inputs& inputs, const Tensor& points,
                               const Tensor& outputs, Rng& rng,
                               const SobolOptions& options = {.groups = 4096});

}  // namespace reel::prob
