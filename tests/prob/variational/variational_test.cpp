#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/variational/laplace.hpp>
#include <reel/prob/variational/variational.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using namespace prob;

// Correlated, far from the start, and in units that differ by 1e7.
Gaussian awkward_normal() {
  const Tensor correlation = matrix({{1, -0.98, 0.3}, {-0.98, 1, -0.3}, {0.3, -0.3, 1}});
  return {tensor({2e4, -0.5, 3}), matrix({{1e3}, {1e-4}, {1}}) * linalg::cholesky(correlation)};
}

Target target_of(const Gaussian& exact) {
  return make_target([=](const Tensor& x) { return exact.log_density(x) + 7; },
                     zeros({exact.size()}));
}

Verdict matches(const Gaussian& fit, const Gaussian& exact, double tolerance) {
  const Tensor sd = exact.sd();
  const Tensor errors = (fit.covariance() - exact.covariance()) / outer(sd, sd);
  return close(concat({(fit.mean - exact.mean) / sd, flatten(errors)}), 0, tolerance);
}

bool mentions(const Approximation& fit, std::string_view words) {
  return to_string(fit).find(words) != std::string::npos;
}

struct Rate {
  Positive rate = 1.0;
};
Tensor gamma_density(const Rate& at) { return Gamma(3, 2).log_density(at.rate); }

// x2 = noise + bend x1^2, which a Gaussian cannot follow.
struct Bent {
  Tensor shift = zeros({2}), log_sd = zeros({2}), bend = zeros({2});

  Tensor lift(const Tensor& x) const {
    const Tensor first = slice(x, 1, 0, 1);
    return pad(select(bend, 0, 0) * first + select(bend, 0, 1) * square(first), 1, 1, 0);
  }
  Tensor transform(const Tensor& noise) const {
    const Tensor x = shift + exp(log_sd) * noise;
    return x + lift(x);
  }
  Tensor log_density(const Tensor& x) const {
    return Gaussian{shift, exp(log_sd)}.log_density(x - lift(x));
  }
};

}  // namespace

TEST_CASE("full rank and Laplace find a normal posterior and its evidence, in any units") {
  const Gaussian exact = awkward_normal();
  Rng rng(1);
  const GaussianFit fit = variational(target_of(exact), rng);
  INFO(to_string(fit));
  CHECK(fit.converged);
  CHECK(fit.advice.empty());
  CHECK(matches(fit.gaussian, exact, 0.02));
  CHECK(fit.elbo == doctest::Approx(7).epsilon(1e-3));

  const LaplaceFit peak = laplace(target_of(exact), rng);
  CHECK(matches(peak.gaussian, exact, 1e-4));
  CHECK(peak.laplace_evidence == doctest::Approx(7));
  CHECK(peak.log_evidence == doctest::Approx(7));
  CHECK(peak.advice.empty());
  CHECK(peak["x"].shape() == Shape{1000, 3});
}

TEST_CASE("mean-field has the mean and the conditional sds, and is flagged as too narrow") {
  const Gaussian exact = awkward_normal();
  Rng rng(2);
  const GaussianFit fit = variational(target_of(exact), rng, {.kind = GaussianKind::mean_field});
  INFO(to_string(fit));
  const Tensor precisions = linalg::diagonal(linalg::cholesky_inverse(exact.scale));
  CHECK(fit.converged);
  CHECK(matches(fit.gaussian, {exact.mean, 1 / sqrt(precisions)}, 0.1));
  CHECK(fit.pareto_k > 0.6);
  CHECK(mentions(fit, "Pareto k"));
  const double divergence = (exact.log_volume() + 0.5 * sum(log(precisions))).item();
  CHECK(std::abs(fit.elbo + divergence - 7) < 4 * fit.elbo_error + 0.01);
}

// For u = log x under Gamma(a, b), the best Gaussian has variance 1 / a and mean
// log(a / b) - 1 / (2 a). The mode is log(a / b), with curvature a.
TEST_CASE("constraints bring their Jacobian, and results are named and constrained") {
  Rng rng(3);
  const GaussianFit fit = variational(gamma_density, Rate{}, rng, {.tolerance = 0.01});
  const Tensor sd = tensor({1 / std::sqrt(3.0)});
  CHECK(matches(fit.gaussian, {tensor({std::log(1.5) - 1 / 6.0}), sd}, 0.05));
  CHECK(fit.summary("rate").mean == doctest::Approx(1.5).epsilon(0.06));
  CHECK(close(fit["rate"], exp(flatten(fit.free))));
  CHECK(matches(laplace(gamma_density, Rate{}, rng).gaussian, {tensor({std::log(1.5)}), sd}, 1e-4));
  CHECK(fails_with([&] { fit.summary("speed"); }, {"speed"}));
}

TEST_CASE("mini-batches reach the exact posterior of a regression") {
  Rng rng(4);
  const Tensor x = rng.normal({1003, 3}) + 1;
  const nn::Examples data{x, matmul(x, tensor({1, -2, 0.5})) + rng.normal({1003})};
  const BatchedTarget target =
      make_batched_target([](const Tensor& w) { return sum(Normal(0, 1).log_density(w)); },
                          [](const Tensor& w, const nn::Examples& batch) {
                            return sum(Normal(matmul(batch.x, w), 1).log_density(batch.y));
                          },
                          data, zeros({3}));
  const Tensor covariance =
      linalg::cholesky_inverse(linalg::cholesky(matmul(transpose(x), x) + eye(3)));
  const Gaussian exact{matmul(covariance, matmul(data.y, x)), linalg::cholesky(covariance)};
  const GaussianFit fit = variational(target, rng, {.batch_size = 50, .search = false});
  CHECK(fit.converged);
  CHECK(matches(fit.gaussian, exact, 0.06));
}

TEST_CASE("another family fits what a Gaussian cannot") {
  const auto banana = [](const Tensor& x) {
    const Tensor first = select(x, 0, 0);
    return Normal(0, 1).log_density(first) +
           Normal(square(first), 0.5).log_density(select(x, 0, 1));
  };
  const Target target = make_target(banana, zeros({2}));
  Rng rng(5);
  const FamilyFit<Bent> fit = variational(target, Bent{}, rng);
  CHECK(fit.converged);
  CHECK(std::abs(fit.elbo) < 0.01);
  CHECK(variational(target, rng).elbo < -0.3);
}

TEST_CASE("a seed fixes the fit on any number of threads, and the next fit draws afresh") {
  Rng rng(6);
  GaussianFit first;
  with_threads(1, [&] { first = variational(gamma_density, Rate{}, rng); });
  CHECK(variational(gamma_density, Rate{}, rng).elbo_trace[0] != first.elbo_trace[0]);
  rng = Rng(6);
  with_threads(3,
               [&] { CHECK(same_bits(variational(gamma_density, Rate{}, rng).free, first.free)); });
}

TEST_CASE("a fit that is cut short, or meets a missing constraint, says so") {
  Rng rng(7);
  const auto stop = [](Index done, Index /*most*/) { return done < 150; };
  const GaussianFit stopped = variational(gamma_density, Rate{}, rng, {.monitor = stop});
  CHECK(stopped.steps == 150);
  CHECK(mentions(stopped, "was stopped"));
  const GaussianFit brief = variational(gamma_density, Rate{}, rng, {.max_rounds = 1});
  CHECK_FALSE(brief.is_trustworthy());
  CHECK(mentions(brief, "rate was still moving"));

  const auto unconstrained = [](const Tensor& x) { return HalfNormal(1).log_density(x); };
  const GaussianFit outside = variational(unconstrained, scalar(1), rng, {.max_rounds = 3});
  CHECK(outside.rejected > 0);
  CHECK_FALSE(outside.is_trustworthy());
}

TEST_CASE("a hopeless density ends soon, and names the parameter") {
  struct Pair {
    Tensor known = scalar(0), lost = scalar(0);
  };
  Rng rng(8);
  const auto nowhere = [](const Pair& at) { return log(-1 - square(at.lost)) - square(at.known); };
  CHECK(fails_with([&] { variational(nowhere, Pair{}, rng); }, {"no start", "lost"}));
  CHECK(fails_with([&] { laplace(nowhere, Pair{}, rng); }, {"no start", "lost"}));
  const auto flat = [](const Pair& at) { return -square(at.known); };
  CHECK(fails_with([&] { variational(flat, Pair{}, rng); }, {"lost", "infinity"}));
  CHECK(fails_with([&] { laplace(flat, Pair{}, rng); }, {"lost", "flat"}));
  CHECK(fails_with([&] { variational(flat, Pair{}, rng, {.batch_size = 5}); }, {"batch"}));
  CHECK(fails_with([&] { laplace(flat, Pair{}, rng, {.draws = 3}); }, {"25 draws"}));
}

TEST_CASE("Laplace leaves a start that is a trough") {
  Rng rng(9);
  const auto wells = [](const Tensor& x) { return -square(square(x) - 4); };
  const Gaussian fit = laplace(wells, scalar(0), rng).gaussian;
  CHECK(close(abs(fit.mean), 2, 1e-4));
  CHECK(close(fit.sd(), 1 / std::sqrt(32.0), 1e-4));
}

TEST_CASE("Pareto k is the shape of the tail, and smoothing keeps the order of the weights") {
  Rng rng(10);
  const Tensor log_uniform = log(rng.uniform({40000}));
  for (double shape : {0.2, 0.5, 1.0}) {
    const ImportanceWeights smoothed = pareto_smooth(1000 - shape * log_uniform);
    CHECK(std::abs(smoothed.pareto_k - shape) < 0.15);
    CHECK(close(sum(smoothed.weights), 1, 1e-10));
    CHECK(close(gather(smoothed.weights, argsort(-log_uniform)), sort(smoothed.weights)));
  }
  CHECK(pareto_smooth(zeros({100})).effective_draws == doctest::Approx(100));
  CHECK(pareto_smooth(1e6 * log_uniform).pareto_k > 1);
  CHECK(pareto_smooth(full({100}, NAN)).effective_draws == 0);
}

TEST_CASE("Pareto smoothing equals what ArviZ 0.23 gave for the same ratios") {
  Rng rng(11);
  const auto [weights, k, effective_draws] = pareto_smooth(-0.6 * log(rng.uniform({1000})));
  CHECK(close(tensor({k, max(weights).item(), effective_draws}),
              tensor({0.4969975886266, 0.02666726789816, 357.6863929950}), 1e-10));
}

}  // namespace reel::testing
