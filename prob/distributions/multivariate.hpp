// Distributions of vectors, which lie along the last axis, and mixtures.
#pragma once

#include <reel/prob/distributions/discrete.hpp>

namespace reel::prob {

// The mean is [d] or [..., d]; one [d, d] covariance serves all of them.
class MultivariateNormal final : public Distribution {
 public:
  MultivariateNormal(const Argument& mean, const Tensor& covariance);
  // From the lower triangular L of covariance = L L'. The upper triangle is not read.
  static MultivariateNormal from_cholesky(const Argument& mean, const Tensor& factor);

  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Shape batch_shape() const override { return mean_.shape().without(mean_.rank() - 1); }
  const Tensor& mean() const { return mean_; }
  const Tensor& factor() const { return factor_; }

 private:
  MultivariateNormal() = default;
  void set(const Argument& mean, const Tensor& factor);
  Tensor mean_, factor_;
};

class Dirichlet final : public Distribution {
 public:
  explicit Dirichlet(const Tensor& concentration);

  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::simplex}; }
  Shape batch_shape() const override;
  const Tensor& concentration() const { return concentration_; }

 private:
  Tensor concentration_;
};

// One weight for each component, along the last axis: Mixture(weights, Normal(..), Cauchy(..)).
// The choice of component is summed out of the density. Draws have no gradient in the weights.
class Mixture final : public Distribution {
 public:
  using Components = std::vector<std::shared_ptr<const Distribution>>;

  Mixture(const Tensor& weights, Components components);
  template <std::derived_from<Distribution>... Each>
  Mixture(const Tensor& weights, const Each&... components)
      : Mixture(weights, Components{std::make_shared<Each>(components)...}) {}

  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override;  // real, unless the components' are of one kind
  Shape batch_shape() const override;

 private:
  Categorical choice_;
  Components components_;
};

Tensor kl_divergence(const MultivariateNormal& p, const MultivariateNormal& q);
Tensor kl_divergence(const Dirichlet& p, const Dirichlet& q);

}  // namespace reel::prob
