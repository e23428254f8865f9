#include <reel/engine/ops.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/prob/variational/gaussian.hpp>

namespace reel::prob {

Tensor Gaussian::sd() const { return scale.rank() == 1 ? scale : norm(scale, 1); }

Tensor Gaussian::covariance() const {
  return scale.rank() == 1 ? linalg::diagonal_matrix(square(scale))
                           : matmul(scale, transpose(scale));
}

Tensor Gaussian::log_volume() const {
  return sum(log(scale.rank() == 1 ? scale : linalg::diagonal(scale)));
}

Tensor Gaussian::transform(const Tensor& noise) const {
  return mean + (scale.rank() == 1 ? scale * noise : matmul(noise, transpose(scale)));
}

Tensor Gaussian::log_density(const Tensor& points) const {
  if (scale.rank() == 1) return sum(Normal(mean, scale).log_density(points), -1);
  return MultivariateNormal::from_cholesky(mean, scale).log_density(points);
}

Tensor Gaussian::sample(Rng& rng, Index count) const {
  return transform(rng.normal({count, size()}));
}

Gaussian Gaussian::after(const Gaussian& inner) const {
  return {transform(inner.mean),
          scale.rank() == 1 ? scale * inner.scale : matmul(scale, inner.scale)};
}

}  // namespace reel::prob
