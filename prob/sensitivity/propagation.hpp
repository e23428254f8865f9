// Monte Carlo propagation: the distribution of the output, from runs at random inputs.
#pragma once

#include <reel/prob/regression/prediction.hpp>
#include <reel/prob/sensitivity/designs.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {

struct Propagation {
  Tensor points, outputs;  // of the runs that did not fail, which are all that the figures describe
  double mean = 0, sd = 0;
  double mean_error = 0, sd_error = 0;  // their standard errors, if the runs are independent
  Index failed_runs = 0;

  Band band(double probability = 0.95) const;  // the central interval of the outputs
};

Propagation propagate(const Simulator& simulator, const Inputs& inputs, Index runs, Rng& rng);

// For jointly normal inputs. The covariance may be singular, as when an input is held fixed.
Propagation propagate(const Simulator& simulator, const Tensor& mean, const Tensor& covariance,
                      Index runs, Rng& rng);

// From runs made elsewhere, with NaN for those that failed.
Propagation propagate(const Tensor& points, const Tensor& outputs);

Tensor independent(const Tensor& sds);  // the covariance of inputs with those sds

// R such that R R' is the covariance. It refuses a matrix that is no [inputs, inputs] covariance.
Tensor covariance_root(const Tensor& covariance, Index inputs);

}  // namespace reel::prob
