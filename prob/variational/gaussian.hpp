// A normal distribution over a free vector, as the map x = mean + scale noise. It is what the
// Laplace approximation and variational inference give, and the units in which they take steps.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::prob {

struct Gaussian {
  Tensor mean;   // [size]
  Tensor scale;  // [size] sds (mean-field), or the lower triangular L of covariance = L L'

  Index size() const { return mean.size(); }
  Tensor sd() const;
  Tensor covariance() const;
  Tensor log_volume() const;  // log det scale

  Tensor transform(const Tensor& noise) const;     // [..., size], from standard normal noise
  Tensor log_density(const Tensor& points) const;  // [...]
  Tensor sample(Rng& rng, Index count) const;

  // Whose transform is inner's and then this one's. Both have the same kind of scale.
  Gaussian after(const Gaussian& inner) const;
};

}  // namespace reel::prob
