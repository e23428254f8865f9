#include <cmath>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>
#include <reel/prob/gp/search.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/subsets.hpp>
#include <utility>

namespace reel::prob {
namespace {

// In blocks of rows, so that the kernel's intermediate values stay small.
Tensor gram_matrix(const Kernel& kernel, const Tensor& x) {
  Tensors blocks = row_blocks(x, 128);
  for (Tensor& block : blocks) block = kernel(block, x);
  return concat(blocks);
}

// Completes a model from the covariance of its observations, noise included.
GpModel conditioned(GpModel model, const Sites& sites, const Tensor& targets, Tensor covariance) {
  const auto [factor, jitter] = linalg::cholesky_with_jitter(std::exchange(covariance, {}));
  model.sites = sites;
  model.targets = targets;
  model.factor = factor;
  model.jitter = jitter.item();
  model.weights = linalg::cholesky_solve(factor, targets);
  const Tensor each = std::log(2 * std::numbers::pi) / 2 + log(model.y_scaling.scale);
  model.log_marginal_likelihood =
      (-0.5 * (dot(targets, model.weights) + linalg::cholesky_log_determinant(factor)) -
       targets.size() * each)
          .item();
  return model;
}

}  // namespace

GpModel fit(const GaussianProcess& method, const Tensor& x, const Tensor& y) {
  const Untaped untaped;
  Search search(method, x, y);
  const Index n = search.y.size();
  require_memory_for(n, 3);
  const auto evidence = [&](const Candidate& at) {
    return log_marginal_likelihood(at.kernel, search.noise_of(at.noise), search.x, search.y);
  };
  const GpModel model = search.model_of(search.explore(search.x, search.y, evidence, n));
  Tensor covariance = gram_matrix(model.kernel, search.x);
  covariance += linalg::diagonal_matrix(broadcast_to(model.noise, {n}));
  return conditioned(model, {search.x}, search.y, std::move(covariance));
}

GpModel fit(const GaussianProcess& method, const Tensor& x, const Tensor& y,
            const Tensor& gradients) {
  const Untaped untaped;
  Search search(method, x, y);
  const Tensor slopes = checked_inputs("fit", gradients);
  if (slopes.shape() != search.x.shape()) {
    fail("fit", "needs gradients of shape {}, like x, got {}.", search.x.shape(), slopes.shape());
  }
  require_memory_for(search.y.size() + slopes.size(), 32);  // the whole tape is kept
  Sites sites = slope_sites(search.x);
  sites.points = search.x;
  const Tensor targets =
      concat({search.y, flatten(slopes * search.x_scaling.scale / search.y_scaling.scale)});
  const auto covariance = [&](const Candidate& at, const Tensor& noise) {
    const Tensor noises = concat({broadcast_to(noise, search.y.shape()),
                                  broadcast_to(search.noise_of(at.slope_noise), {slopes.size()})});
    return sites.covariance(at.kernel, sites) + linalg::diagonal_matrix(noises);
  };
  const auto evidence = [&](const Candidate& at) {
    return gaussian_log_density(targets, covariance(at, search.noise_of(at.noise)));
  };
  const Candidate found = search.explore(search.x, search.y, evidence, sites.count());
  GpModel model = search.model_of(found);
  model = conditioned(model, sites, targets, covariance(found, model.noise));
  // A slope has the units of x as well as those of y.
  const double units = (search.y.size() * sum(log(search.x_scaling.scale))).item();
  model.log_marginal_likelihood += units;
  model.optima = model.optima + units;
  return model;
}

}  // namespace reel::prob
