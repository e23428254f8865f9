#include <reel/engine/io/checkpoint.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using namespace testing;

Tensor standard_normal(const Tensor& x) { return -0.5 * sum(square(x)); }

// Standard deviations 100 and 0.01, and correlation 0.95.
Tensor correlated_pair(const Tensor& x) {
  const Tensor u = select(x, 0, 0) / 100;
  const Tensor v = select(x, 0, 1) / 0.01;
  return -0.5 * (square(u) + square(v - 0.95 * u) / (1 - 0.95 * 0.95));
}

void check_mean(const Tensor& draws, double expected) {
  const Summary summary = summarize(draws);
  CHECK(std::abs(summary.mean - expected) < 4 * summary.mcse_mean);
  CHECK(summary.ess_bulk > 400);
}

TEST_CASE("every sampler and metric finds the moments of a correlated pair") {
  for (const Algorithm algorithm : {Algorithm::nuts, Algorithm::hmc, Algorithm::metropolis}) {
    for (const MetricKind metric : {MetricKind::diagonal, MetricKind::dense}) {
      CAPTURE(to_string(algorithm));
      CAPTURE(metric);
      Rng rng(1);
      const Posterior posterior = sample(algorithm, make_target(correlated_pair, zeros({2})), rng,
                                         {.draws = 10000, .metric = metric});
      const Tensor u = select(posterior.free, 2, 0) / 100;
      const Tensor v = select(posterior.free, 2, 1) / 0.01;
      check_mean(u, 0);
      check_mean(square(u), 1);
      check_mean(square(v), 1);
      check_mean(u * v, 0.95);
      CHECK(posterior.advice.empty());
    }
  }
}

TEST_CASE("a dense metric removes correlations, even with more dimensions than early draws") {
  const auto walk = [](const Tensor& x) {
    return standard_normal(x - pad(slice(x, 0, 0, -1), 0, 1, 0));
  };
  Rng rng(2);
  const Posterior posterior =
      nuts(walk, zeros({30}), rng, {.chains = 2, .warmup = 400, .metric = MetricKind::dense});
  CHECK(mean(posterior.steps).item() < 12);
  CHECK(posterior.summary("x[30]").sd == doctest::Approx(std::sqrt(30)).epsilon(0.1));
}

TEST_CASE("warm-up meets the target acceptance, whatever the units") {
  for (const double target : {0.6, 0.8, 0.99}) {
    for (const double sd : {1e-6, 1.0, 1e6}) {
      Rng rng(11);
      const auto scaled = [=](const Tensor& x) { return standard_normal(x / sd); };
      const Posterior posterior = nuts(scaled, zeros({5}), rng, {.target_acceptance = target});
      CHECK(close(mean(1 - posterior.acceptance) / (1 - target), 1, 0.08));
    }
  }
}

// The logarithm of a Gamma(0.1) variable has a long, flat tail on one side and a cliff on the
// other.
TEST_CASE("divergences in warm-up shorten the steps") {
  const auto cliff = [](const Tensor& x) { return sum(0.1 * x - exp(x)); };
  Rng rng(12);
  const Posterior posterior = nuts(cliff, zeros({2}), rng, {.draws = 2000});
  CHECK(mean(posterior.acceptance).item() > 0.9);
  CHECK(posterior.divergences < 20);
  check_mean(exp(select(posterior.free, 2, 0)), 0.1);
}

TEST_CASE("no step size sends trees to the depth limit") {
  Rng rng(3);
  Index limited = 0;
  for (Index hundredths = 8; hundredths < 90; ++hundredths) {
    const ChainState state{rng.normal({200}), ones({200}), zeros({0}),
                           static_cast<double>(hundredths) / 100, rng.split()};
    Sampler sampler(Algorithm::nuts, make_target(standard_normal, zeros({200})),
                    {.draws = 20, .resume = {state}});
    sampler.start(rng);
    sampler.run();
    limited += static_cast<Index>(sum(sampler.draws().depth > 7).item());
  }
  CHECK(limited == 0);
}

TEST_CASE("steps into NaN are rejected and counted") {
  const auto half_normal = [](const Tensor& x) { return where(x > 0, -0.5 * square(x), NAN); };
  Rng rng(4);
  const Posterior posterior = nuts(half_normal, scalar(1), rng, {.draws = 4000, .spread = 0});
  CHECK(posterior.divergences > 0);
  CHECK(std::isfinite(posterior.states[0].step_size));
  CHECK(posterior.depth_limit_hits == 0);
  check_mean(select(posterior.free, 2, 0), 0.7979);
}

struct Line {
  Tensor slope, noise;
};

TEST_CASE("a start with no finite density or gradient names its cause") {
  Rng rng(5);
  const auto cusp = [](const Tensor& x) { return -sqrt(abs(x)); };
  CHECK(fails_with([&] { nuts(cusp, scalar(0), rng, {.spread = 0}); }, {"gradient", "for x"}));
  CHECK(nuts(cusp, scalar(0), rng, {.warmup = 50, .draws = 10}).length() == 10);

  const Line start{scalar(0), tensor({5, -5})};
  const auto negative = [](const Line& p) { return square(p.slope) + sum(log(p.noise)); };
  CHECK(fails_with([&] { nuts(negative, start, rng); }, {"100 attempts", "`log`", "on noise[2]."}));
  const auto outside = [](const Line& p) {
    return Exponential(exp(p.slope)).log_density(scalar(-1));
  };
  CHECK(fails_with([&] { hmc(outside, start, rng); }, {"outside the support", "slope"}));
  const auto nowhere = [](const Tensor& x) { return x * NAN; };
  CHECK(fails_with([&] { nuts(nowhere, scalar(0), rng); }, {"no start", "depends on x"}));
}

TEST_CASE("a flat density ends, and is not trusted") {
  Rng rng(6);
  const auto flat = [](const Tensor& x) { return 0 * x; };
  CHECK_FALSE(nuts(flat, scalar(0), rng, {.warmup = 200, .draws = 200}).is_trustworthy());
}

TEST_CASE("Metropolis takes a plain function, and calls it from one thread") {
  Index calls = 0;
  const auto simulator = [&](const std::vector<double>& x) {
    ++calls;
    return x[0] < 0 ? -HUGE_VAL : -x[0];
  };
  Rng rng(7);
  const Posterior posterior = metropolis(simulator, std::vector{1.0}, rng, {.draws = 3000});
  check_mean(select(posterior.free, 2, 0), 1);
  CHECK(calls >= posterior.evaluations);
}

TEST_CASE("draws do not depend on threads, nor on stopping and going on") {
  const Target target = make_target(correlated_pair, zeros({2}));
  const auto draws_with = [&](int threads) {
    Tensor free;
    Rng rng(8);
    with_threads(threads, [&] { free = sample(Algorithm::nuts, target, rng, {4, 100, 100}).free; });
    return free;
  };
  const Tensor expected = draws_with(1);
  CHECK(same_bits(draws_with(6), expected));

  Rng rng(8);
  const auto now_and_then = [](Index done, Index /*total*/) { return done % 170 != 0; };
  Sampler sampler(Algorithm::nuts, target, {.warmup = 100, .draws = 60, .monitor = now_and_then});
  sampler.start(rng);
  CHECK_FALSE(sampler.run());
  CHECK_FALSE(diagnose(sampler.draws()).is_trustworthy());
  sampler.extend(40);
  while (!sampler.run()) CHECK(diagnose(sampler.draws()).interrupted);
  CHECK(same_bits(sampler.draws().free, expected));

  const TemporaryFolder folder;
  save(folder.path("chains.safetensors"), sampler.draws().states);
  std::vector<ChainState> states;
  load(folder.path("chains.safetensors"), states);
  check_mean(select(sample(Algorithm::nuts, target, rng, {.resume = states}).free, 2, 0), 0);
}

struct Rate {
  Positive rate;
};

TEST_CASE("predictive draws of a conjugate model have its exact moments") {
  const auto log_joint = [](const Rate& p) {
    return Gamma(2, 1).log_density(p.rate) + sum(Poisson(p.rate).log_density(tensor({3, 7, 4})));
  };
  Rng rng(9);
  const Posterior posterior = nuts(log_joint, Rate{1.0}, rng);
  CHECK(close(mean(posterior["rate"]), 4, 0.03));
  const auto next = [](const Rate& p, Rng& own) { return Poisson(p.rate).sample(own); };
  CHECK(close(variance(posterior.predict(Rate{1.0}, next, rng, 4000)), 4 + 1, 0.1));
  CHECK(stan_csv(posterior, 3).find("divergent__,energy__,rate\n") != std::string::npos);
}

TEST_CASE("impossible options are refused") {
  Rng rng;
  const auto refused = [&](const SamplerOptions& options, std::string_view phrase) {
    return fails_with([&] { nuts(standard_normal, zeros({2}), rng, options); }, {phrase});
  };
  CHECK(refused({.chains = 0}, "chains"));
  CHECK(refused({.target_acceptance = 1}, "acceptance"));
  CHECK(refused({.draws = Index{1} << 39}, "memory"));
  CHECK(refused({.resume = {{zeros({3}), ones({3}), zeros({0}), 1, rng}}}, "2 dimensions"));
}

struct Population {
  Tensor mu;
  Positive sigma;
};

// Simulation-based calibration (Talts and others, 2018): if the truth is drawn from the prior and
// the data from the truth, its rank among independent posterior draws is uniform. The likelihood is
// ranked too, since ranks of the parameters alone would pass a sampler that ignored the data.
TEST_CASE("the truth has a uniform rank among the draws") {
  constexpr Index runs = 300;
  constexpr Index ranks = 10;
  for (const Algorithm algorithm : {Algorithm::nuts, Algorithm::hmc, Algorithm::metropolis}) {
    Rng rng(10);
    Tensor counts = zeros({3, ranks});
    for (Index run = 0; run < runs; ++run) {
      const Population truth{Normal(0, 2).sample(rng), Gamma(3, 2).sample(rng)};
      const Tensor y = StudentT(4, truth.mu, truth.sigma).sample(rng, {5});
      const auto fit = [&](const Population& p) {
        return Quantities{{"fit", sum(StudentT(4, p.mu, p.sigma).log_density(y))}};
      };
      const auto log_joint = [&](const Population& p) {
        return Normal(0, 2).log_density(p.mu) + Gamma(3, 2).log_density(p.sigma) + fit(p)[0].value;
      };
      Sampler sampler(algorithm, make_target(log_joint, Population{scalar(0), 1.0}, fit),
                      {.chains = 1, .warmup = 200, .draws = 10 * (ranks - 1)});
      sampler.start(rng);
      sampler.run();
      const Tensor thinned = slice(select(sampler.draws().table(), 0, 0), 0, 0, to_end, 10);
      const Tensor actual = stack({truth.mu, truth.sigma, fit(truth)[0].value});
      counts += one_hot(cast(sum(thinned < actual, 0), DType::int64), ranks);
    }
    const Tensor chi_square = sum(square(counts - runs / ranks), 1) / (runs / ranks);
    CHECK(max(chi_square).item() < 27.9);  // exceeded once in 1,000, with 9 degrees of freedom
  }
}

}  // namespace
}  // namespace reel::prob
