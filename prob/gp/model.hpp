// A fitted Gaussian process, exact or sparse. It is a savable tree, and its functions take and give
// the data's own units. Those that return tensors are differentiable and can be compiled.
#pragma once

#include <reel/nn/optim/minimize.hpp>
#include <reel/prob/gp/kernel.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel {
class Rng;
}

namespace reel::prob {

// Where f is observed: its value at each of `points`, and then its slope at each of `slope_points`
// along the matching row of `directions`.
struct Sites {
  Frozen points, slope_points, directions;

  Index count() const;
  Tensor covariance(const Kernel& kernel, const Sites& other) const;
};

// The slope along every input at every row of x, with the inputs running fastest.
Sites slope_sites(const Tensor& x);

struct GpModel {
  Prediction predict(const Tensor& x) const;
  Tensor mean(const Tensor& x) const;                           // cheaper than `predict`
  Tensor covariance(const Tensor& x) const;                     // of f, without the noise
  Tensor sample(const Tensor& x, Index count, Rng& rng) const;  // draws of f: [count, rows]

  // The distribution of df/dx, as [rows, inputs].
  Prediction predict_gradient(const Tensor& x) const;

  // Each training row as predicted from the others, with the same hyperparameters. Exact GPs only.
  Prediction leave_one_out() const;

  // With the noise, this is the start for a quick refit.
  Kernel fitted_kernel() const;
  double noise_variance() const;

  // What a user should be told: jitter, an unfinished search, and any variance at x that came out
  // more negative than rounding explains.
  std::vector<std::string> warnings(const Tensor& x) const;

  bool is_sparse() const { return inner_factor.defined(); }

  double log_marginal_likelihood = 0;  // if sparse, a lower bound
  double jitter = 0;                   // added to the diagonal, relative to the variance of y
  nn::Stop stop = nn::Stop::converged;
  Frozen optima;  // the log marginal likelihood that each start reached; -inf if it failed

  // The rest is in standardised units. With k the covariance of the sites with f(x),
  //   mean = k' weights,   variance = k(x, x) - |v|^2 + |inverse(inner_factor) v|^2,
  // where v = inverse(factor) k, and only a sparse model has the last term.
  Scaling x_scaling, y_scaling;
  Kernel kernel;
  Frozen noise;
  Sites sites;
  Frozen targets, weights, factor, inner_factor;
};

// The kernel that does for (x * x_scale, y * y_scale) what this one does for (x, y). Automatic
// hyperparameters and a custom kernel's own are left alone.
Kernel rescaled(Kernel kernel, const Tensor& x_scale, const Tensor& y_scale);

}  // namespace reel::prob
