#include <cmath>
#include <reel/engine/transforms.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/prob/distributions/terms.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::prob {
namespace {

using namespace testing;

// Points and weights for integrating over a support: the trapezoid rule after a double-exponential
// change of variable, or every count.
struct Grid {
  Tensor x, weight;
};

Grid grid_for(const Support& support) {
  if (support.kind == Support::Kind::discrete) return {arange(401, DType::float64), ones({401})};
  const Tensor t = linspace(-4, 4, 8001);
  Tensor free = sinh(t) * (support.kind == Support::Kind::between ? 1 : 1.5);
  if (support.kind == Support::Kind::real) free = sinh(free);
  const auto x_of = [&](const Tensor& u) { return sum(support.constrain(u)); };
  const Tensor steps = support.kind == Support::Kind::real ? 1.5 * cosh(t) * cosh(1.5 * sinh(t))
                       : support.kind == Support::Kind::between ? cosh(t)
                                                                : 1.5 * cosh(t);
  return {support.constrain(free), 1e-3 * steps * grad(x_of, free)};
}

// The density integrates to 1, and the draws follow it.
void check_draws(const Distribution& distribution) {
  const auto [x, weight] = grid_for(distribution.support());
  const Tensor mass = weight * exp(distribution.log_density(x));
  CHECK(close(sum(mass), 1, 1e-3));
  Rng rng(1);
  const Tensor draws = distribution.sample(rng, {5000});
  const Tensor cumulative = cumsum(mass);
  for (const double level : {0.05, 0.3, 0.5, 0.7, 0.95}) {
    const Index position = static_cast<Index>(sum(cumulative < level).item());
    const double share = mean(draws <= x.at({position})).item();
    CHECK(std::abs(share - cumulative.at({position})) < 0.025);
  }
}

template <class Family>
void check_pair(const Family& p, const Family& q) {
  check_draws(p);
  const auto [x, weight] = grid_for(p.support());
  const Tensor log_p = p.log_density(x);
  const Tensor terms = where(log_p > -700, weight * exp(log_p) * (log_p - q.log_density(x)), 0);
  CHECK(close(kl_divergence(p, q), sum(terms), 1e-4));
}

TEST_CASE("densities integrate to 1, draws follow them, and divergences equal their integrals") {
  check_pair(Normal(1, 2), Normal(-1, 3));
  check_pair(LogNormal(0.3, 0.5), LogNormal(0, 1));
  check_pair(HalfNormal(2), HalfNormal(1));
  check_pair(Cauchy(1, 2), Cauchy(0, 0.5));
  check_pair(HalfCauchy(2), HalfCauchy(5));
  check_pair(Laplace(1, 2), Laplace(0, 3));
  check_pair(Uniform(1, 2), Uniform(0, 3));
  check_pair(Exponential(2), Exponential(0.5));
  check_pair(Gamma(0.7, 2), Gamma(3, 1));
  check_pair(InverseGamma(3, 2), InverseGamma(2, 5));
  check_pair(Beta(2, 5), Beta(0.8, 1.5));
  check_pair(Bernoulli(0.4), Bernoulli(0.8));
  check_pair(BernoulliLogit(0.4), BernoulliLogit(-2));
  check_pair(Binomial(30, 0.8), Binomial(30, 0.5));
  check_pair(Poisson(0.7), Poisson(3));
  check_pair(PoissonLog(5), PoissonLog(4.9));
  check_pair(Categorical(tensor({1, 0, 2, 5})), Categorical::from_logits(tensor({1, 2, 0, -1})));
  check_draws(StudentT(3, 1, 2));
  check_draws(BinomialLogit(12, -1));
  check_draws(NegativeBinomial(6, 1.5));
  check_draws(Mixture(tensor({0.3, 0.7}), Normal(-2, 0.5), Laplace(1, 1)));
}

TEST_CASE("densities match published values") {
  CHECK(close(Normal(1, 2).log_density(scalar(0)), -1.737085713764618));
  CHECK(close(Gamma(25, 4).log_density(scalar(6)),
              25 * std::log(4) + 24 * std::log(6) - 24 - std::lgamma(25)));
  CHECK(close(exp(StudentT(1, 0, 2).log_density(scalar(3))),
              exp(Cauchy(0, 2).log_density(scalar(3)))));
  CHECK(close(exp(Binomial(4, 0.5).log_density(indices({0, 2}))), tensor({1 / 16., 6 / 16.})));
}

TEST_CASE("the ends of supports and of parameter ranges are exact") {
  const double never = -HUGE_VAL;
  CHECK(close(Gamma(1, 2).log_density(tensor({-1, 0})), tensor({never, std::log(2)})));
  CHECK(close(LogNormal(0, 1).log_density(tensor({-1, 0})), never));
  CHECK(close(Beta(1, 1).log_density(tensor({-0.1, 0, 1, 1.1})), tensor({never, 0, 0, never})));
  CHECK(close(Poisson(0).log_density(tensor({0, 1, -1, 0.5})), tensor({0, never, never, never})));
  CHECK(close(Bernoulli(1).log_density(tensor({0, 1, 2})), tensor({never, 0, never})));
  CHECK(close(BernoulliLogit(-800).log_density(tensor({0, 1})), tensor({0, -800})));
  CHECK(close(Uniform(0, 1).log_density(scalar(NAN)), NAN));
  CHECK(close(Gamma(scalar(-0.5), 1).log_density(scalar(1)), NAN));
  CHECK(fails_with([] { Normal(0, -1); }, {"Normal", "sd", "positive", "-1"}));
  CHECK(fails_with([] { Normal(zeros({3, 1}), 1).log_density(zeros({3})); }, {"every pair"}));
  CHECK(Normal(0, 1).log_density(zeros({2}, DType::float32)).dtype() == DType::float32);
  const Normal narrow(zeros({2}, DType::float32), 2);
  CHECK(kl_divergence(narrow, Normal(0, 1)).dtype() == DType::float32);
}

TEST_CASE("a count of 0 at no exposure adds nothing to a Poisson regression") {
  const auto density = [](const Tensor& log_rate) {
    return sum(PoissonLog(log_rate + log(tensor({0.0, 1.0}))).log_density(tensor({0, 1})));
  };
  const auto [value, slope] = value_and_grad(density, scalar(1));
  CHECK(close(value, 1 - std::exp(1.0)));
  CHECK(close(slope, 1 - std::exp(1.0)));
}

TEST_CASE("extreme parameters give sound draws") {
  Rng rng(2);
  CHECK(close(mean(Beta(1e-3, 1e-3).sample(rng, {4000})), 0.5, 0.03));
  CHECK(close(standard_deviation(Poisson(1e12).sample(rng, {4000})) / 1e6, 1, 0.03));
  CHECK(close(standard_deviation(Binomial(4e5, 0.5).sample(rng, {2000})), std::sqrt(1e5), 0.06));
}

TEST_CASE("a component that cannot give a value stays out of a mixture's gradient") {
  const auto density = [](const Tensor& mean) {
    return Mixture(tensor({1, 1}), LogNormal(mean, 1), Normal(mean, 1)).log_density(scalar(-1));
  };
  CHECK(close(grad(density, scalar(0.5)), -1.5));
}

TEST_CASE("vector distributions") {
  Rng rng(3);
  const Tensor covariance = matrix({{4, 1}, {1, 3}});
  const MultivariateNormal p(tensor({1, -1}), covariance);
  const MultivariateNormal q(0, eye(2));
  CHECK(close(p.log_density(tensor({2, 1})), -7.5 / 11 - std::log(2 * M_PI * std::sqrt(11))));
  const Tensor x = p.sample(rng, {20000});
  CHECK(close(matmul(transpose(x - p.mean()), x - p.mean()) / 20000, covariance, 0.04));
  CHECK(close(kl_divergence(p, q), mean(p.log_density(x) - q.log_density(x)), 0.03));

  const Dirichlet a(tensor({2, 0.5, 3}));
  const Dirichlet b(tensor({1, 1, 1}));
  const Tensor shares = a.sample(rng, {5000});
  CHECK(close(b.log_density(shares), std::log(2)));
  CHECK(close(mean(shares, 0), tensor({2, 0.5, 3}) / 5.5, 0.01));
  CHECK(close(kl_divergence(a, b), mean(a.log_density(shares)) - std::log(2), 0.05));
}

TEST_CASE("densities and draws have the right derivatives") {
  const auto densities = [](const Tensors& in) {
    return Tensors{Gamma(in[0], in[1]).log_density(in[2]) + Beta(in[0], in[1]).log_density(in[2]) +
                   NegativeBinomial(in[0], in[1]).log_density(tensor({0, 3}))};
  };
  const Tensors inputs{tensor({1, 2.5}), scalar(1.7), tensor({0.3, 0.6})};
  CHECK(check_op(densities, inputs));
  const auto draws = [](const Tensors& in) {
    Rng rng(4);
    return Tensors{Beta(in[0], in[1]).sample(rng) + StudentT(in[0], in[1], in[2]).sample(rng)};
  };
  CHECK(check_op(draws, inputs, {.order = 1, .float32 = false}));
}

TEST_CASE("Student's t and the negative binomial reach their limits") {
  for (const auto& [dtype, large] : {std::pair{DType::float64, 1e15}, {DType::float32, 1e7}}) {
    const Tensor x = tensor({0, 1, 2}, dtype);
    const double tolerance = dtype == DType::float32 ? 1e-5 : 1e-12;
    CHECK(close(StudentT(large, 0, 1).log_density(x), Normal(0, 1).log_density(x), tolerance));
    CHECK(close(NegativeBinomial(3, large).log_density(x), Poisson(3).log_density(x), tolerance));
  }
  const Tensor x = tensor({0.1, 99, 101, 1e4, 1e12});
  const auto three_factors = [](const Tensor& at) { return log_rising_factorial(at, scalar(3)); };
  CHECK(close(three_factors(x), log(x * (x + 1) * (x + 2)), 1e-12));
  CHECK(close(x * vjp(three_factors, x, ones_like(x)).derivative, 1 + x / (x + 1) + x / (x + 2),
              1e-10));
}

}  // namespace
TEST_CASE("large counts keep their digits in float32") {
  const Tensor count = scalar(1e7, DType::float32);
  CHECK(close(prob::Poisson(count).log_density(count), -8.977986, 1e-5));
  CHECK(close(prob::Binomial(count, 0.5).log_density(count / 2), -8.284839, 1e-5));
}

}  // namespace reel::prob
