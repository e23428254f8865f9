#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/prob/distributions/bernoulli_logit.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/distributions/terms.hpp>
#include <reel/prob/distributions/variates.hpp>
#include <tuple>

namespace reel::prob {
namespace {

Tensor log_choose(const Tensor& n, const Tensor& k) {
  return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

Tensor only_up_to(const Tensor& most, const Tensor& k, const Tensor& log_density) {
  return only_inside(minimum(whole(k), most - k), log_density);
}

// formula(k, parameters...) for a count k. Its terms grow like k log k and nearly cancel, so it is
// worked out in float64 whatever the parameters' precision.
template <std::size_t Count, class Formula>
Tensor of_count(const Tensor& x, const std::array<Tensor, Count>& parameters,
                const Formula& formula) {
  const auto widened = [&](const auto&... each) {
    return formula(cast(x, DType::float64), cast(each, DType::float64)...);
  };
  return cast(std::apply(widened, parameters), parameters[0].dtype());
}

}  // namespace

Tensor Bernoulli::log_density(const Tensor& x) const {
  const auto [p] = parameters<1>(x);
  const Tensor k = cast(x, p.dtype());
  return only_up_to(scalar(1, p.dtype()), k, times_log(k, p) + times_log(1 - k, 1 - p));
}
Tensor Bernoulli::draw(Rng& rng, const Shape& shape) const {
  return Binomial(1, parameters<1>()[0]).draw(rng, shape);
}

Tensor BernoulliLogit::log_density(const Tensor& x) const {
  const auto [log_odds] = parameters<1>(x);
  return log_bernoulli_logit(cast(x, log_odds.dtype()), log_odds);
}
Tensor BernoulliLogit::draw(Rng& rng, const Shape& shape) const {
  return Bernoulli(sigmoid(parameters<1>()[0])).draw(rng, shape);
}

Tensor Binomial::log_density(const Tensor& x) const {
  return of_count(x, parameters<2>(x), [](const Tensor& k, const Tensor& n, const Tensor& p) {
    return only_up_to(n, k, log_choose(n, k) + times_log(k, p) + times_log(n - k, 1 - p));
  });
}
Tensor Binomial::draw(Rng& rng, const Shape& shape) const {
  const auto [n, p] = parameters<2>();
  return binomial_variates(rng, n, p, shape);
}

Tensor BinomialLogit::log_density(const Tensor& x) const {
  return of_count(
      x, parameters<2>(x), [](const Tensor& k, const Tensor& n, const Tensor& log_odds) {
        return only_up_to(n, k, log_choose(n, k) + k * log_odds - n * softplus(log_odds));
      });
}
Tensor BinomialLogit::draw(Rng& rng, const Shape& shape) const {
  const auto [n, log_odds] = parameters<2>();
  return binomial_variates(rng, n, sigmoid(log_odds), shape);
}

Tensor Poisson::log_density(const Tensor& x) const {
  return of_count(x, parameters<1>(x), [](const Tensor& k, const Tensor& rate) {
    return only_inside(whole(k), times_log(k, rate) - rate - lgamma(k + 1));
  });
}
Tensor Poisson::draw(Rng& rng, const Shape& shape) const {
  return poisson_variates(rng, parameters<1>()[0], shape);
}

Tensor PoissonLog::log_density(const Tensor& x) const {
  return of_count(x, parameters<1>(x), [](const Tensor& k, const Tensor& log_rate) {
    // With no exposure the log rate is -infinity, and a count of 0 is certain.
    return only_inside(whole(k), k * where(k > 0, log_rate, 0) - exp(log_rate) - lgamma(k + 1));
  });
}
Tensor PoissonLog::draw(Rng& rng, const Shape& shape) const {
  return poisson_variates(rng, exp(parameters<1>()[0]), shape);
}

Tensor NegativeBinomial::log_density(const Tensor& x) const {
  return of_count(x, parameters<2>(x), [](const Tensor& k, const Tensor& mean, const Tensor& r) {
    const Tensor ways = log_rising_factorial(r, k) - lgamma(k + 1);
    return only_inside(whole(k), ways + times_log(k, mean / (mean + r)) - r * log1p(mean / r));
  });
}
Tensor NegativeBinomial::draw(Rng& rng, const Shape& shape) const {
  const auto [mean, r] = parameters<2>();
  return poisson_variates(rng, mean / r * exp(log_gamma_variates(rng, r, shape)), shape);
}

Categorical::Categorical(const Tensor& weights)
    : log_probabilities_(log(weights) - log(sum(weights, -1, Keep::axes))) {}

Categorical Categorical::from_logits(const Tensor& logits) {
  Categorical categorical;
  categorical.log_probabilities_ = log_softmax(logits);
  return categorical;
}

Shape Categorical::batch_shape() const {
  return log_probabilities_.shape().without(log_probabilities_.rank() - 1);
}

Tensor Categorical::log_density(const Tensor& x) const {
  const Index labels = log_probabilities_.shape(-1);
  const Shape shape = broadcast_shapes("Categorical", x.shape(), batch_shape());
  const Tensor k = broadcast_to(cast(x, log_probabilities_.dtype()), shape);
  const Tensor positions = cast(where((k >= 0) & (k < labels), k, 0), DType::int64);
  const Tensor table = broadcast_to(log_probabilities_, shape.inserted(shape.rank(), labels));
  const Tensor chosen = squeeze(gather_along(table, unsqueeze(positions, -1), -1), -1);
  return only_up_to(scalar(static_cast<double>(labels - 1), k.dtype()), k, chosen + 0 * sign(k));
}

// The label with the largest log probability after adding Gumbel noise.
Tensor Categorical::draw(Rng& rng, const Shape& shape) const {
  const Tensor u = rng.uniform(shape.inserted(shape.rank(), log_probabilities_.shape(-1)));
  return cast(argmax(log_probabilities_ - log(-log(u))), log_probabilities_.dtype());
}

}  // namespace reel::prob
