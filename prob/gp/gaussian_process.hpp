// Gaussian-process regression, with the hyperparameters that maximise the marginal likelihood.
//
//   const GpModel model = fit(GaussianProcess{.kernel = Kernel::matern52()}, x, y);
//   const Prediction prediction = model.predict(x_test);
//
// Hyperparameters that are given are in the data's units. Every input gets a length of its own.
#pragma once

#include <reel/prob/gp/model.hpp>

namespace reel::prob {

struct GaussianProcess {
  Kernel kernel = Kernel::matern52();
  Hyperparameter noise;        // a variance; Hyperparameter::fixed(0) interpolates
  double noise_floor = 1e-8;   // the least that the search tries, relative to the variance of y
  bool standardise = true;     // x and y, to mean 0 and variance 1; a custom kernel sees them so
  Index restarts = 2;          // from random starts, besides the first
  Index max_iterations = 200;  // for each start; 0 keeps the hyperparameters as they are given
  std::uint64_t seed = 0;
  // Called after each iteration, perhaps from several threads; return false to stop.
  std::function<bool(Index start, const nn::MinimizeReport&)> monitor;
};

GpModel fit(const GaussianProcess& method, const Tensor& x, const Tensor& y);

// Also from dy/dx at each row, as [rows, inputs]. These have a noise of their own, which is learnt.
GpModel fit(const GaussianProcess& method, const Tensor& x, const Tensor& y,
            const Tensor& gradients);

// For large data: f is summarised by its values at m inducing points, at a cost of n m^2 in time
// and m^2 in memory (Titsias 2009, "Variational learning of inducing variables in sparse Gaussian
// processes"). The starts are compared on a sample of the rows, and the best goes on with them all.
// Only then do the inducing points move.
struct SparseGaussianProcess {
  GaussianProcess process;
  Index inducing = 100;
  Index sample_rows = 3000;
  Index final_iterations = 40;  // of those, and more while they still gain; 0 leaves them
};

GpModel fit(const SparseGaussianProcess& method, const Tensor& x, const Tensor& y);

// What that maximises: a lower bound on the log marginal likelihood, which it equals if the
// inducing points are the inputs.
Tensor sparse_lower_bound(const Kernel& kernel, const Tensor& noise, const Tensor& inducing,
                          const Tensor& x, const Tensor& y);

}  // namespace reel::prob
