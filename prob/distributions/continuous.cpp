// Terms that depend only on the parameters are bracketed together, so that they are computed once
// and not for each element of x.
#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/terms.hpp>
#include <reel/prob/distributions/variates.hpp>

namespace reel::prob {
namespace {

using std::numbers::pi;

// (x - location) / scale, with one division for each scale.
Tensor standardised(const Tensor& difference, const Tensor& scale) {
  return difference * (1 / scale);
}

Tensor normal_density(const Tensor& difference, const Tensor& sd, double mass = 1) {
  return -0.5 * square(standardised(difference, sd)) -
         (log(sd) + std::log(mass * std::sqrt(2 * pi)));
}

Tensor cauchy_density(const Tensor& difference, const Tensor& scale, double mass = 1) {
  return -log(mass * pi * scale) - log1p(square(standardised(difference, scale)));
}

// The margin of a support that leaves out 0 itself.
Tensor above_zero(const Tensor& x) {
  return x - (x.dtype() == DType::float32 ? 0x1p-126 : 0x1p-1022);
}

}  // namespace

Tensor Normal::log_density(const Tensor& x) const {
  const auto [mean, sd] = parameters<2>(x);
  return normal_density(x - mean, sd);
}
Tensor Normal::draw(Rng& rng, const Shape& shape) const {
  const auto [mean, sd] = parameters<2>();
  return mean + if_positive(sd) * rng.normal(shape, sd.dtype());
}

Tensor LogNormal::log_density(const Tensor& x) const {
  const auto [mean, sd] = parameters<2>(x);
  const Tensor log_x = log(x);
  return only_inside(above_zero(x), normal_density(log_x - mean, sd) - log_x);
}
Tensor LogNormal::draw(Rng& rng, const Shape& shape) const {
  const auto [mean, sd] = parameters<2>();
  return exp(Normal(mean, sd).draw(rng, shape));
}

Tensor HalfNormal::log_density(const Tensor& x) const {
  const auto [scale] = parameters<1>(x);
  return only_inside(x, normal_density(x, scale, 0.5));
}
Tensor HalfNormal::draw(Rng& rng, const Shape& shape) const {
  return abs(Normal(0, parameters<1>()[0]).draw(rng, shape));
}

Tensor StudentT::log_density(const Tensor& x) const {
  const auto [nu, location, scale] = parameters<3>(x);
  const Tensor width = sqrt(nu) * scale;
  const Tensor constant =
      log_rising_factorial(nu / 2, scalar(0.5, nu.dtype())) - log(std::sqrt(pi) * width);
  return constant - (nu + 1) / 2 * log1p(square(standardised(x - location, width)));
}
// A normal whose precision is Gamma(nu / 2, nu / 2).
Tensor StudentT::draw(Rng& rng, const Shape& shape) const {
  const auto [nu, location, scale] = parameters<3>();
  const Tensor spread = sqrt(nu / 2) * exp(-0.5 * log_gamma_variates(rng, nu / 2, shape));
  return Normal(location, scale * spread).draw(rng, shape);
}

Tensor Cauchy::log_density(const Tensor& x) const {
  const auto [location, scale] = parameters<2>(x);
  return cauchy_density(x - location, scale);
}
Tensor Cauchy::draw(Rng& rng, const Shape& shape) const {
  const auto [location, scale] = parameters<2>();
  return location + if_positive(scale) * tan(pi * (rng.uniform(shape, scale.dtype()) - 0.5));
}

Tensor HalfCauchy::log_density(const Tensor& x) const {
  const auto [scale] = parameters<1>(x);
  return only_inside(x, cauchy_density(x, scale, 0.5));
}
Tensor HalfCauchy::draw(Rng& rng, const Shape& shape) const {
  return abs(Cauchy(0, parameters<1>()[0]).draw(rng, shape));
}

Tensor Laplace::log_density(const Tensor& x) const {
  const auto [location, scale] = parameters<2>(x);
  return -log(2 * scale) - standardised(abs(x - location), scale);
}
Tensor Laplace::draw(Rng& rng, const Shape& shape) const {
  const auto [location, scale] = parameters<2>();
  const Tensor u = 2 * rng.uniform(shape, scale.dtype()) - 1;
  return location - if_positive(scale) * (sign(u) * log1p(-abs(u)));
}

Uniform::Uniform(const Argument& low, const Argument& high)
    : Univariate("Uniform", {{"low", low}, {"high", high}}) {
  if (low.is_number() && high.is_number() && low.number() >= high.number()) {
    fail("Uniform", "needs low < high, got {} and {}.", low.number(), high.number());
  }
}
Tensor Uniform::log_density(const Tensor& x) const {
  const auto [low, high] = parameters<2>(x);
  const Tensor margin = minimum(x - low, high - x);
  return only_inside(margin, 0 * sign(margin) - log(high - low));  // a NaN in x comes through
}
Tensor Uniform::draw(Rng& rng, const Shape& shape) const {
  const auto [low, high] = parameters<2>();
  return low + if_positive(high - low) * rng.uniform(shape, low.dtype());
}
Support Uniform::support() const {
  const auto [low, high] = parameters<2>();
  return {Support::Kind::between, low, high};
}

Tensor Exponential::log_density(const Tensor& x) const {
  const auto [rate] = parameters<1>(x);
  return only_inside(x, log(rate) - rate * x);
}
Tensor Exponential::draw(Rng& rng, const Shape& shape) const {
  const auto [rate] = parameters<1>();
  return -log(rng.uniform(shape, rate.dtype())) / if_positive(rate);
}

Tensor Gamma::log_density(const Tensor& x) const {
  const auto [a, rate] = parameters<2>(x);
  return only_inside(x, times_log(a - 1, x) - rate * x + (a * log(rate) - lgamma(if_positive(a))));
}
Tensor Gamma::draw(Rng& rng, const Shape& shape) const {
  const auto [a, rate] = parameters<2>();
  return exp(log_gamma_variates(rng, a, shape) - log(rate));
}

Tensor InverseGamma::log_density(const Tensor& x) const {
  const auto [a, scale] = parameters<2>(x);
  const Tensor constant = a * log(scale) - lgamma(if_positive(a));
  return only_inside(above_zero(x), constant - (a + 1) * log(x) - scale / x);
}
Tensor InverseGamma::draw(Rng& rng, const Shape& shape) const {
  const auto [a, scale] = parameters<2>();
  return 1 / Gamma(a, scale).draw(rng, shape);
}

Tensor Beta::log_density(const Tensor& x) const {
  const auto [a, b] = parameters<2>(x);
  return only_inside(minimum(x, 1 - x),
                     times_log(a - 1, x) + times_log(b - 1, 1 - x) - log_beta(a, b));
}
// G / (G + H) for gamma draws G and H.
Tensor Beta::draw(Rng& rng, const Shape& shape) const {
  const auto [a, b] = parameters<2>();
  const Tensor first = log_gamma_variates(rng, a, shape);
  return sigmoid(first - log_gamma_variates(rng, b, shape));
}
Support Beta::support() const { return Uniform(0, 1).support(); }

}  // namespace reel::prob
