// A mixture of normal distributions, by expectation-maximisation (Dempster, Laird and Rubin, 1977).
// The E step shares each row among the components, and the M step fits each to its share.
#pragma once

#include <functional>
#include <reel/engine/random/rng.hpp>

namespace reel::prob {

enum class Covariance : std::uint8_t { full, diagonal };

struct GaussianMixture {
  Index components = 0;  // 0 picks from 1 to 10, by the Bayesian information criterion
  Covariance covariance = Covariance::full;
  // A component on a single point would have an infinite density, so no variance, in any direction,
  // goes below this. 0 stands for 1e-6 of each input's variance, or less if far rows inflate it.
  double variance_floor = 0;
  Index restarts = 4;  // each from k-means
  Index max_iterations = 1000;
  double tolerance = 1e-6;  // on the gain in log likelihood per row
  std::uint64_t seed = 0;
  std::function<bool()> monitor;  // called after each iteration; return false to stop
};

// It is float64 whatever the data was.
struct MixtureModel {
  Frozen weights;      // [components]
  Frozen means;        // [components, inputs]
  Frozen whitening;    // [components, inputs, inputs]: (x - mean) times this is standard normal
  Frozen log_volumes;  // [components]: half the log determinant of each covariance
  Frozen history;      // the log likelihood per row at each iteration, which never falls
  double log_likelihood = 0;  // per row
  double bic = 0;             // -2 log likelihood + parameters log rows; lower is better
  Index collapsed = 0;        // how many components are held up by the variance floor
  bool converged = false;
  std::string note;  // says so if the data has fewer distinct rows than the components asked for

  Tensor covariances() const;                   // [components, inputs, inputs]
  Tensor log_density(const Tensor& x) const;    // [rows]
  Tensor anomaly_score(const Tensor& x) const;  // minus that
  Tensor probabilities(const Tensor& x) const;  // [rows, components]
  Tensor classify(const Tensor& x) const;       // int64 [rows]: the likeliest component
  Tensor sample(Index count, Rng& rng) const;
};

MixtureModel fit(const GaussianMixture& method, const Tensor& x);

}  // namespace reel::prob
