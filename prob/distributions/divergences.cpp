// The Kullback-Leibler divergences between univariate distributions that have a closed form.
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/distributions/terms.hpp>

namespace reel::prob {
namespace {

// The parameters of p and then of q. Plain numbers in one adopt the precision of the other.
template <std::size_t count>
auto both(const Univariate& p, const Univariate& q) {
  const auto narrow = [](const Univariate& d) {
    return d.parameters<count>(scalar(0, DType::float32));
  };
  const bool is_narrow = p.parameters<1>()[0].dtype() == DType::float32 ||
                         q.parameters<1>()[0].dtype() == DType::float32;
  return is_narrow ? std::tuple_cat(narrow(p), narrow(q))
                   : std::tuple_cat(p.parameters<count>(), q.parameters<count>());
}

// a log(a / b), which is 0 at a = 0.
Tensor relative_entropy(const Tensor& a, const Tensor& b) {
  return times_log(a, a) - times_log(a, b);
}

Tensor between_normals(const Tensor& difference, const Tensor& sd_p, const Tensor& sd_q) {
  return 0.5 * ((square(sd_p) + square(difference)) / square(sd_q) - 1) + (log(sd_q) - log(sd_p));
}

// A divergence is unchanged by a one-to-one map of x, so normals and log-normals share theirs, as
// do gammas and inverse gammas.
Tensor between_normals(const Univariate& p, const Univariate& q) {
  const auto [mean_p, sd_p, mean_q, sd_q] = both<2>(p, q);
  return between_normals(mean_p - mean_q, sd_p, sd_q);
}

Tensor between_gammas(const Univariate& p, const Univariate& q) {
  const auto [a_p, rate_p, a_q, rate_q] = both<2>(p, q);
  return (a_p - a_q) * digamma(a_p) - lgamma(a_p) + lgamma(a_q) +
         a_q * (log(rate_p) - log(rate_q)) + a_p * (rate_q / rate_p - 1);
}

Tensor between_cauchys(const Tensor& difference, const Tensor& scale_p, const Tensor& scale_q) {
  return log((square(scale_p + scale_q) + square(difference)) / (4 * scale_p * scale_q));
}

Tensor between_coins(const Tensor& p, const Tensor& q) {
  return relative_entropy(p, q) + relative_entropy(1 - p, 1 - q);
}

}  // namespace

Tensor kl_divergence(const Normal& p, const Normal& q) { return between_normals(p, q); }
Tensor kl_divergence(const LogNormal& p, const LogNormal& q) { return between_normals(p, q); }
Tensor kl_divergence(const Gamma& p, const Gamma& q) { return between_gammas(p, q); }
Tensor kl_divergence(const InverseGamma& p, const InverseGamma& q) { return between_gammas(p, q); }

Tensor kl_divergence(const HalfNormal& p, const HalfNormal& q) {
  const auto [scale_p, scale_q] = both<1>(p, q);
  return between_normals(zeros_like(scale_p), scale_p, scale_q);
}

Tensor kl_divergence(const Cauchy& p, const Cauchy& q) {
  const auto [location_p, scale_p, location_q, scale_q] = both<2>(p, q);
  return between_cauchys(location_p - location_q, scale_p, scale_q);
}

Tensor kl_divergence(const HalfCauchy& p, const HalfCauchy& q) {
  const auto [scale_p, scale_q] = both<1>(p, q);
  return between_cauchys(zeros_like(scale_p), scale_p, scale_q);
}

Tensor kl_divergence(const Laplace& p, const Laplace& q) {
  const auto [location_p, scale_p, location_q, scale_q] = both<2>(p, q);
  const Tensor distance = abs(location_p - location_q);
  return log(scale_q / scale_p) + (distance + scale_p * exp(-distance / scale_p)) / scale_q - 1;
}

Tensor kl_divergence(const Uniform& p, const Uniform& q) {
  const auto [low_p, high_p, low_q, high_q] = both<2>(p, q);
  return -only_inside(minimum(low_p - low_q, high_q - high_p),
                      log((high_p - low_p) / (high_q - low_q)));
}

Tensor kl_divergence(const Exponential& p, const Exponential& q) {
  const auto [rate_p, rate_q] = both<1>(p, q);
  return log(rate_p / rate_q) + rate_q / rate_p - 1;
}

Tensor kl_divergence(const Beta& p, const Beta& q) {
  const auto [a_p, b_p, a_q, b_q] = both<2>(p, q);
  const Tensor total = digamma(a_p + b_p);
  return log_beta(a_q, b_q) - log_beta(a_p, b_p) + (a_p - a_q) * (digamma(a_p) - total) +
         (b_p - b_q) * (digamma(b_p) - total);
}

Tensor kl_divergence(const Bernoulli& p, const Bernoulli& q) {
  const auto [chance_p, chance_q] = both<1>(p, q);
  return between_coins(chance_p, chance_q);
}

Tensor kl_divergence(const BernoulliLogit& p, const BernoulliLogit& q) {
  const auto [odds_p, odds_q] = both<1>(p, q);
  return sigmoid(odds_p) * (odds_p - odds_q) - softplus(odds_p) + softplus(odds_q);
}

Tensor kl_divergence(const Binomial& p, const Binomial& q) {
  const auto [trials_p, chance_p, trials_q, chance_q] = both<2>(p, q);
  return where(trials_p == trials_q, trials_p * between_coins(chance_p, chance_q), std::nan(""));
}

Tensor kl_divergence(const Poisson& p, const Poisson& q) {
  const auto [rate_p, rate_q] = both<1>(p, q);
  return relative_entropy(rate_p, rate_q) - rate_p + rate_q;
}

Tensor kl_divergence(const PoissonLog& p, const PoissonLog& q) {
  const auto [log_p, log_q] = both<1>(p, q);
  return exp(log_p) * (log_p - log_q - 1) + exp(log_q);
}

Tensor kl_divergence(const Categorical& p, const Categorical& q) {
  const Tensor& log_p = p.log_probabilities();
  return sum(where(log_p == -HUGE_VAL, 0, exp(log_p) * (log_p - q.log_probabilities())), -1);
}

}  // namespace reel::prob
