// Probabilistic PCA (Tipping and Bishop, 1999): x = mean + W z + noise, with z standard normal and
// the same noise variance in every input. So x is normal, with covariance W W' + noise I.
#pragma once

#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

// The maximum of the likelihood in closed form, from the principal components.
struct Ppca {
  Index components = 2;  // fewer than the inputs
  bool standardize = false;
};

// The same maximum by expectation-maximisation, from a random start.
struct PpcaByEm {
  Index components = 2;
  bool standardize = false;
  Index max_iterations = 10000;
  double tolerance = 1e-12;  // on the gain in log likelihood per row
  std::uint64_t seed = 0;
};

struct PpcaModel {
  Scaling scaling;  // the centre is the mean; the next two are in the scaled units
  Frozen weights;   // W [inputs, components], with orthogonal columns of decreasing length
  double noise_variance = 1;
  Frozen history;  // from EM: the log likelihood per row after each iteration
  bool converged = true;

  Tensor covariance() const;                    // [inputs, inputs], in the data's units
  Tensor log_density(const Tensor& x) const;    // [rows], in the data's units
  Tensor anomaly_score(const Tensor& x) const;  // minus that
  Tensor transform(const Tensor& x) const;      // the posterior mean of z
  Tensor latent_variances() const;              // and its variances, the same for every x
  Tensor restore(const Tensor& z) const;        // mean + W z
  Tensor sample(Index count, Rng& rng) const;   // with the noise
};

PpcaModel fit(const Ppca& method, const Tensor& x);
PpcaModel fit(const PpcaByEm& method, const Tensor& x);

}  // namespace reel::prob
