// Distributions of counts, which may be given in any dtype. Where a model gives log odds or a log
// rate, the forms that take those are faster and keep their digits in the tails.
#pragma once

#include <reel/prob/distributions/distribution.hpp>

namespace reel::prob {

struct Bernoulli final : Univariate {
  explicit Bernoulli(const Argument& chance)
      : Univariate("Bernoulli", {{"chance", chance, probability}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

// Between 0 and 1, the log density is minus the cross-entropy, as a decoder of grey pixels needs.
struct BernoulliLogit final : Univariate {
  explicit BernoulliLogit(const Argument& log_odds)
      : Univariate("BernoulliLogit", {{"log odds", log_odds}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

struct Binomial final : Univariate {
  Binomial(const Argument& trials, const Argument& chance)
      : Univariate("Binomial", {{"trials", trials, count}, {"chance", chance, probability}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

struct BinomialLogit final : Univariate {
  BinomialLogit(const Argument& trials, const Argument& log_odds)
      : Univariate("BinomialLogit", {{"trials", trials, count}, {"log odds", log_odds}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

struct Poisson final : Univariate {
  explicit Poisson(const Argument& rate) : Univariate("Poisson", {{"rate", rate, non_negative}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

struct PoissonLog final : Univariate {
  explicit PoissonLog(const Argument& log_rate)
      : Univariate("PoissonLog", {{"log rate", log_rate}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

// A Poisson count with a gamma rate. The variance is mean + mean^2 / dispersion.
struct NegativeBinomial final : Univariate {
  NegativeBinomial(const Argument& mean, const Argument& dispersion)
      : Univariate("NegativeBinomial",
                   {{"mean", mean, non_negative}, {"dispersion", dispersion, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
};

// A label from 0 to k - 1. The last axis has k weights, which need not sum to 1.
class Categorical final : public Distribution {
 public:
  explicit Categorical(const Tensor& weights);
  static Categorical from_logits(const Tensor& logits);

  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::discrete}; }
  Shape batch_shape() const override;
  const Tensor& log_probabilities() const { return log_probabilities_; }

 private:
  Categorical() = default;
  Tensor log_probabilities_;
};

// The Kullback-Leibler divergence E_p[log p - log q], for each element.
Tensor kl_divergence(const Bernoulli& p, const Bernoulli& q);
Tensor kl_divergence(const BernoulliLogit& p, const BernoulliLogit& q);
Tensor kl_divergence(const Poisson& p, const Poisson& q);
Tensor kl_divergence(const PoissonLog& p, const PoissonLog& q);
Tensor kl_divergence(const Categorical& p, const Categorical& q);
Tensor kl_divergence(const Binomial& p, const Binomial& q);  // NaN unless the trials are equal

}  // namespace reel::prob
