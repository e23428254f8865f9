// Choosing a kernel by the evidence. A kernel with more hyperparameters can only fit better, so
// each costs half the log of the number of rows, as in the Bayesian information criterion.
#pragma once

#include <reel/prob/gp/gaussian_process.hpp>

namespace reel::prob {

struct KernelTrial {
  std::string kernel;
  double log_marginal_likelihood = 0;
  Index hyperparameters = 0;
  double score = 0;  // after their cost
};

struct KernelChoice {
  GaussianProcess method;  // the winner, starting from its fitted values: pass it to `fit`
  std::vector<KernelTrial> trials;
  Index rows = 0;  // that they were compared on
};

// Tries smooth and rough kernels, their sum, a linear trend and, for one input, periodic ones, on a
// sample of the rows. The kernel of `method` is not used.
KernelChoice choose_kernel(const GaussianProcess& method, const Tensor& x, const Tensor& y,
                           Index sample_rows = 400);

}  // namespace reel::prob
