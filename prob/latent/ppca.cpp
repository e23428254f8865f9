#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <reel/prob/regression/checks.hpp>

namespace reel::prob {
namespace {

using std::numbers::pi;

Tensor checked_data(const Tensor& x, Index components) {
  Tensor data = as_rows("probabilistic PCA", x);
  if (components < 1 || components >= std::min(data.shape(0), data.shape(1))) {
    fail("probabilistic PCA",
         "needs at least 1 component, and fewer than the rows and the inputs, got {} for "
         "shape {}",
         components, data.shape());
  }
  return data;
}

// Data that lies exactly in a plane would have no noise, and an infinite density.
double least_noise(double total_variance) {
  return total_variance > 0 ? 1e-14 * total_variance : 1;
}

// The variance of x along each column of W.
Tensor axis_variances(const PpcaModel& model) {
  return sum(square(model.weights), 0) + model.noise_variance;
}

}  // namespace

// The noise is the mean variance of the axes left out, and W carries what the others have above it.
PpcaModel fit(const Ppca& method, const Tensor& x) {
  const Tensor data = checked_data(x, method.components);
  const PcaModel pca = fit(Pca{.standardize = method.standardize}, data);
  const double biased = 1 - 1 / static_cast<double>(data.shape(0));
  const Tensor variances = pca.variances * biased;
  const Index kept = method.components;
  const Tensor left_out = sum(slice(variances, 0, kept, to_end)) / (data.shape(1) - kept);
  const double noise = left_out.item() > 0 ? std::max(left_out.item(), 1e-24 * pca.total_variance)
                                           : least_noise(pca.total_variance);
  return {.scaling = pca.scaling,
          .weights = slice(pca.axes * sqrt(relu(variances - noise)), 1, 0, kept),
          .noise_variance = noise};
}

// Both steps need only the covariance S of the data. The M step also fits the covariance of z, and
// folds it into W (Liu, Rubin and Wu, 1998): without that, W's length crawls when noise is small.
PpcaModel fit(const PpcaByEm& method, const Tensor& x) {
  const Tensor data = checked_data(x, method.components);
  const Index inputs = data.shape(1), latents = method.components;
  const auto [scaling, s] = moments(data, method.standardize);
  const Tensor total = linalg::trace(s);
  const double floor = least_noise(total.item());
  // An axis whose variance is below the noise shrinks at every step, and EM would take the saddle
  // without it for the maximum. So the noise starts small.
  Tensor noise = scalar(100 * floor);
  Tensor w =
      method_rng(method.seed).normal({inputs, latents}) * sqrt(maximum(total / inputs, floor));
  std::vector<double> history;
  bool converged = false;
  while (true) {
    // E: z given x has mean B x and covariance noise inverse(M), where M = W'W + noise I.
    const Tensor m = linalg::cholesky(matmul(transpose(w), w) + noise * eye(latents));
    const Tensor b = linalg::cholesky_solve(m, transpose(w));
    const Tensor zx = matmul(b, s);
    const Tensor zz = matmul(zx, transpose(b)) + noise * linalg::cholesky_inverse(m);

    const Tensor log_likelihood =
        -0.5 * (inputs * log(2 * pi * noise) - latents * log(noise) +
                linalg::cholesky_log_determinant(m) + (total - sum(zx * transpose(w))) / noise) -
        sum(log(scaling.scale));
    converged = !history.empty() && log_likelihood.item() - history.back() <= method.tolerance;
    history.push_back(log_likelihood.item());
    if (converged || std::ssize(history) > method.max_iterations) break;

    // M: W = E[x z'] inverse(E[z z']), times the Cholesky factor of E[z z'].
    w = transpose(linalg::solve_triangular(linalg::cholesky(zz), zx));
    noise = maximum((total - sum(square(w))) / inputs, floor);
  }
  // Any rotation of z gives the same density. This one makes the columns the principal axes.
  const linalg::Svd axes = linalg::svd(transpose(w));
  return {scaling, axes.v * axes.values, noise.item(), tensor(history), converged};
}

Tensor PpcaModel::covariance() const {
  return (matmul(weights, transpose(weights)) + noise_variance * eye(weights.shape(0))) *
         outer(scaling.scale, scaling.scale);
}

Tensor PpcaModel::transform(const Tensor& x) const {
  return matmul(scaling(as_rows("transform", x, weights.shape(0))), weights) /
         axis_variances(*this);
}

Tensor PpcaModel::latent_variances() const { return noise_variance / axis_variances(*this); }

Tensor PpcaModel::restore(const Tensor& z) const {
  return scaling.restore(matmul(as_rows("restore", z, weights.shape(1)), transpose(weights)));
}

// x' inverse(C) x = |x - W z|^2 / noise + |z|^2 at the posterior mean z, and no term cancels.
Tensor PpcaModel::log_density(const Tensor& x) const {
  const Index inputs = weights.shape(0);
  const Tensor z = transform(x);
  const Tensor error = scaling(as_rows("log_density", x)) - matmul(z, transpose(weights));
  const Tensor distance = sum(square(error), 1) / noise_variance + sum(square(z), 1);
  const Tensor log_determinant = static_cast<double>(inputs) * std::log(2 * pi * noise_variance) -
                                 sum(log(latent_variances())) + 2 * sum(log(scaling.scale));
  return -0.5 * (distance + log_determinant);
}

Tensor PpcaModel::anomaly_score(const Tensor& x) const { return -log_density(x); }

Tensor PpcaModel::sample(Index count, Rng& rng) const {
  const Tensor clean = restore(rng.normal({count, weights.shape(1)}));
  return clean + std::sqrt(noise_variance) * scaling.scale * rng.normal(clean.shape());
}

}  // namespace reel::prob
