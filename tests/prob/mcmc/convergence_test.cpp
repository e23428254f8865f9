#include <reel/engine/ops/recurrence.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/mcmc/convergence.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using doctest::Approx;

Tensor autoregression(double memory, Index chains, Index length) {
  Rng rng(1);
  return transpose(linear_recurrence(memory, rng.normal({length, chains})));
}

TEST_CASE("an autoregression is worth (1 - r) / (1 + r) of its draws") {
  for (const double r : {-0.3, 0.0, 0.8}) {
    const Summary summary = summarize(autoregression(r, 4, 5000));
    CHECK(summary.ess_bulk == Approx(20000 * (1 - r) / (1 + r)).epsilon(0.1));
    CHECK(summary.r_hat < 1.01);
  }
  CHECK(summarize(autoregression(0.9995, 2, 100000)).ess_bulk == Approx(50).epsilon(0.6));
}

TEST_CASE("diagnostics equal those that ArviZ 0.23 gave for the same draws") {
  const Tensor draws = exp(autoregression(0.7, 4, 501)) * matrix({{1}, {1}, {1}, {1.5}});
  const Summary s = summarize(draws);
  CHECK(testing::close(
      tensor({s.r_hat, s.ess_bulk, s.ess_tail, s.mcse_mean, s.mcse_sd}),
      tensor({1.007046855857, 345.3593608029, 596.5216394130, 0.3292605000589, 1.386193492865}),
      1e-10));
  CHECK(testing::close(energy_fraction(draws),
                       tensor({1.040934259352, 1.065281114095, 1.026935747331, 0.9011502274131}),
                       1e-10));
}

TEST_CASE("degenerate chains") {
  const Summary constant = summarize(ones({4, 100}));
  CHECK(std::isnan(constant.r_hat));
  CHECK(constant.undefined == "all its draws are equal");
  CHECK(summarize(broadcast_to(matrix({{0}, {1}}), {2, 100})).r_hat > 2);
  CHECK(summarize(autoregression(0, 1, 1000)).ess_bulk == Approx(1000).epsilon(0.2));
  CHECK_FALSE(summarize(autoregression(0, 4, 3)).undefined.empty());
  CHECK_FALSE(summarize(full({2, 10}, HUGE_VAL)).undefined.empty());
}

TEST_CASE("units do not matter, but a chain with another spread shows") {
  const Tensor draws = autoregression(0.5, 4, 501);
  const Summary plain = summarize(draws);
  for (const double unit : {1e-20, 1e-200, 1e200}) {
    const Summary scaled = summarize(draws * unit);
    CHECK(scaled.ess_bulk == plain.ess_bulk);
    CHECK(scaled.r_hat == Approx(plain.r_hat).epsilon(1e-4));
    CHECK(scaled.mcse_mean / unit == Approx(plain.mcse_mean));
  }
  CHECK(summarize(draws * matrix({{1}, {1}, {1}, {3}})).r_hat > 1.05);
}

}  // namespace
}  // namespace reel::prob
