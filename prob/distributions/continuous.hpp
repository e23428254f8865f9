// Distributions of one real number. Their formulas are in continuous.cpp.
#pragma once

#include <reel/prob/distributions/distribution.hpp>

namespace reel::prob {

struct Normal final : Univariate {
  Normal(const Argument& mean, const Argument& sd)
      : Univariate("Normal", {{"mean", mean}, {"sd", sd, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
};

// The logarithm is Normal(mean, sd).
struct LogNormal final : Univariate {
  LogNormal(const Argument& mean, const Argument& sd)
      : Univariate("LogNormal", {{"mean", mean}, {"sd", sd, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::positive}; }
};

// The size of a Normal(0, scale).
struct HalfNormal final : Univariate {
  explicit HalfNormal(const Argument& scale)
      : Univariate("HalfNormal", {{"scale", scale, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::positive}; }
};

struct StudentT final : Univariate {
  StudentT(const Argument& degrees_of_freedom, const Argument& location, const Argument& scale)
      : Univariate("StudentT", {{"degrees of freedom", degrees_of_freedom, positive},
                                {"location", location},
                                {"scale", scale, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
};

struct Cauchy final : Univariate {
  Cauchy(const Argument& location, const Argument& scale)
      : Univariate("Cauchy", {{"location", location}, {"scale", scale, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
};

struct HalfCauchy final : Univariate {
  explicit HalfCauchy(const Argument& scale)
      : Univariate("HalfCauchy", {{"scale", scale, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::positive}; }
};

struct Laplace final : Univariate {
  Laplace(const Argument& location, const Argument& scale)
      : Univariate("Laplace", {{"location", location}, {"scale", scale, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
};

struct Uniform final : Univariate {
  Uniform(const Argument& low, const Argument& high);
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override;
};

struct Exponential final : Univariate {
  explicit Exponential(const Argument& rate)
      : Univariate("Exponential", {{"rate", rate, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::positive}; }
};

// The mean is concentration / rate.
struct Gamma final : Univariate {
  Gamma(const Argument& concentration, const Argument& rate)
      : Univariate("Gamma",
                   {{"concentration", concentration, positive}, {"rate", rate, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::positive}; }
};

// The reciprocal is Gamma(concentration, scale).
struct InverseGamma final : Univariate {
  InverseGamma(const Argument& concentration, const Argument& scale)
      : Univariate("InverseGamma",
                   {{"concentration", concentration, positive}, {"scale", scale, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override { return {Support::Kind::positive}; }
};

struct Beta final : Univariate {
  Beta(const Argument& a, const Argument& b)
      : Univariate("Beta", {{"a", a, positive}, {"b", b, positive}}) {}
  Tensor log_density(const Tensor& x) const override;
  Tensor draw(Rng& rng, const Shape& shape) const override;
  Support support() const override;
};

// The Kullback-Leibler divergence E_p[log p - log q], for each element.
Tensor kl_divergence(const Normal& p, const Normal& q);
Tensor kl_divergence(const LogNormal& p, const LogNormal& q);
Tensor kl_divergence(const HalfNormal& p, const HalfNormal& q);
Tensor kl_divergence(const Cauchy& p, const Cauchy& q);
Tensor kl_divergence(const HalfCauchy& p, const HalfCauchy& q);
Tensor kl_divergence(const Laplace& p, const Laplace& q);
Tensor kl_divergence(const Uniform& p, const Uniform& q);
Tensor kl_divergence(const Exponential& p, const Exponential& q);
Tensor kl_divergence(const Gamma& p, const Gamma& q);
Tensor kl_divergence(const InverseGamma& p, const InverseGamma& q);
Tensor kl_divergence(const Beta& p, const Beta& q);

}  // namespace reel::prob
