#include <reel/engine/ops.hpp>
#include <reel/engine/ops/recurrence.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/tests/prob/mcmc/reference_models.hpp>

namespace reel::testing {
namespace {

using namespace prob;

struct Schools {
  Tensor mu;
  Positive tau;
  Tensor z;
  Tensor theta() const { return mu + tau * z; }
};

Target eight_schools(const Data& data) {
  const auto log_joint = [=](const Schools& p) {
    return Normal(0, 5).log_density(p.mu) + HalfCauchy(5).log_density(p.tau) +
           sum(Normal(0, 1).log_density(p.z)) +
           sum(Normal(p.theta(), data.at("sigma")).log_density(data.at("y")));
  };
  return make_target(log_joint, Schools{scalar(0), 1.0, zeros({8})},
                     [](const Schools& p) { return Quantities{{"theta", p.theta()}}; });
}

struct Regression {
  Tensor alpha, beta;
  Positive sigma;
};

Target kid_score(const Data& data) {
  const auto log_joint = [=](const Regression& p) {
    const Tensor mean = select(p.beta, 0, 0) + select(p.beta, 0, 1) * data.at("mom_iq");
    return HalfCauchy(2.5).log_density(p.sigma) +
           sum(Normal(mean, p.sigma).log_density(data.at("kid_score")));
  };
  return make_target(log_joint, Regression{.beta = zeros({2}), .sigma = 1.0});
}

Target autoregression(const Data& data) {
  const Tensor y = data.at("y");
  Tensors lagged;
  for (Index k = 1; k <= 5; ++k) lagged.push_back(slice(y, 0, 5 - k, -k));
  const auto log_joint = [y, lags = stack(lagged, 1)](const Regression& p) {
    return Normal(0, 10).log_density(p.alpha) + sum(Normal(0, 10).log_density(p.beta)) +
           HalfCauchy(2.5).log_density(p.sigma) +
           sum(Normal(p.alpha + matmul(lags, p.beta), p.sigma).log_density(slice(y, 0, 5, to_end)));
  };
  return make_target(log_joint, Regression{scalar(0), zeros({5}), 1.0});
}

// beta1 is a share of what alpha1 leaves, and the flat prior on both gains a Jacobian.
struct Garch {
  Tensor mu;
  Positive alpha0;
  Bounded alpha1, share;
  Tensor beta1() const { return share * (1 - alpha1); }
};

Target garch(const Data& data) {
  const auto log_joint = [=](const Garch& p) {
    const Tensor& y = data.at("y");
    const Tensor news = p.alpha0 + p.alpha1 * square(slice(y, 0, 0, -1) - p.mu);
    const Tensor first = reshape(square(data.at("sigma1")), {1});
    const Tensor variances = linear_recurrence(p.beta1(), concat({first, news}));
    return log(1 - p.alpha1) + sum(Normal(p.mu, sqrt(variances)).log_density(y));
  };
  return make_target(log_joint, Garch{scalar(0), 1.0, {0.5, 0, 1}, {0.5, 0, 1}},
                     [](const Garch& p) { return Quantities{{"beta1", p.beta1()}}; });
}

struct Process {
  Positive rho, alpha, sigma;
  Tensor z;

  Tensor log_prior() const {
    return Gamma(25, 4).log_density(rho) + HalfNormal(2).log_density(alpha);
  }
  Tensor covariance(const Tensor& x, const Tensor& noise) const {
    return square(alpha) * exp(square(x - unsqueeze(x, 1)) * (-0.5 / square(rho))) +
           noise * eye(x.size());
  }
  Tensor f(const Tensor& x) const {
    return matmul(linalg::cholesky(covariance(x, scalar(1e-10))), z);
  }
};

Target gp_regression(const Data& data) {
  const auto log_joint = [=](const Process& p) {
    return p.log_prior() + HalfNormal(1).log_density(p.sigma) +
           MultivariateNormal(0, p.covariance(data.at("x"), p.sigma)).log_density(data.at("y"));
  };
  return make_target(log_joint, Process{1.0, 1.0, 1.0});
}

Target gp_poisson(const Data& data) {
  const auto log_joint = [=](const Process& p) {
    return p.log_prior() + sum(Normal(0, 1).log_density(p.z)) +
           sum(PoissonLog(p.f(data.at("x"))).log_density(data.at("k")));
  };
  return make_target(log_joint, Process{.rho = 1.0, .alpha = 1.0, .z = zeros({11})},
                     [=](const Process& p) { return Quantities{{"f", p.f(data.at("x"))}}; });
}

struct TwoNormals {
  Ordered mu;
  Positive sigma;
  Bounded theta;
};

Target mixture(const Data& data) {
  const auto log_joint = [=](const TwoNormals& p) {
    const auto part = [&](Index c) { return Normal(select(p.mu, 0, c), select(p.sigma, 0, c)); };
    const Mixture both(stack({p.theta, 1 - p.theta}), part(0), part(1));
    return sum(Normal(0, 2).log_density(p.mu)) + sum(HalfNormal(2).log_density(p.sigma)) +
           Beta(5, 5).log_density(p.theta) + sum(both.log_density(data.at("y")));
  };
  return make_target(log_joint, TwoNormals{tensor({0, 1}), ones({2}), {0.5, 0, 1}});
}

}  // namespace

const std::map<std::string, Target (*)(const Data&)>& reference_models() {
  static const std::map<std::string, Target (*)(const Data&)> models{
      {"eight_schools_noncentered", eight_schools},
      {"kidscore_momiq", kid_score},
      {"arK", autoregression},
      {"garch11", garch},
      {"gp_regr", gp_regression},
      {"gp_pois_regr", gp_poisson},
      {"low_dim_gauss_mix", mixture}};
  return models;
}

}  // namespace reel::testing
