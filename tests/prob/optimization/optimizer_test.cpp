#include <cmath>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/optimization/acquisition.hpp>
#include <reel/prob/optimization/optimizer.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using namespace testing;

Inputs square_inputs() { return uniform_inputs(zeros({2}), ones({2})); }

double bowl(std::span<const double> x) {
  return std::pow(x[0] - 0.3, 2) + 2 * std::pow(x[1] - 0.6, 2);
}

double least_gap(const Tensor& points) {
  return std::sqrt(min(squared_distances(points, points) + eye(points.shape(0))).item());
}

TEST_CASE("expected improvement far in the tail, and with no doubt") {
  const auto log_gain = [](const Tensor& mean) {
    return log_expected_improvement(mean, scalar(1), scalar(0));
  };
  CHECK(log_gain(scalar(40)).item() == doctest::Approx(-808.29857).epsilon(1e-8));
  CHECK(grad(log_gain, scalar(40)).item() == doctest::Approx(-40.0499).epsilon(1e-5));
  CHECK(close(grad(log_gain, scalar(1e9)), -1e9));
  CHECK(close(grad(log_gain, scalar(-50)), -1.0 / 50));

  const auto certain = [](const Tensor& mean) {
    return expected_improvement(mean, scalar(0), scalar(5));
  };
  CHECK(same_bits(certain(tensor({3, 5, 7})), tensor({2, 0, 0})));
  CHECK(close(grad(certain, scalar(3)), -1));
  CHECK(close(log_expected_improvement(scalar(3), scalar(0), scalar(5)), std::log(2)));
}

TEST_CASE("the logarithms match the plain formulas on both sides of their switch") {
  const Tensor z = linspace(-12, 6, 73), sd = scalar(2), best = scalar(1);
  const Tensor plain = sd * (exp(-square(z) / 2) / std::sqrt(2 * M_PI) + z * normal_cdf(z));
  CHECK(close(log_expected_improvement(best - sd * z, sd, best), log(plain), 1e-12));
  CHECK(close(log_probability_of_improvement(best - sd * z, sd, best), log(normal_cdf(z)), 1e-13));
  const auto total = [&](const Tensor& mean) { return sum(expected_improvement(mean, sd, best)); };
  CHECK(close(grad(total, best - sd * z) / normal_cdf(z), -1, 1e-9));
}

TEST_CASE("drawn functions have the posterior's mean and variance") {
  const Tensor x = tensor({0, 1, 3, 4, 7}), at = tensor({0.5, 2, 5.5, 9});
  const GaussianProcess method{
      .kernel = Kernel::matern52({.variance = 4, .length = 2}), .noise = 0.1, .max_iterations = 0};
  const GpModel model = fit(method, x, 3 * sin(x));
  Rng rng(1);
  Tensors draws;
  for (int i = 0; i < 1500; ++i) draws.push_back(draw_function(model, rng, 64)(at));
  const Prediction exact = model.predict(at);
  const Tensor scores = (stack(draws) - exact.mean) / sqrt(exact.model_variance);
  CHECK(close(mean(scores, 0), 0, 0.1));
  CHECK(close(variance(scores, 0), 1, 0.1));
}

TEST_CASE("the climb finds a peak inside the cube or on its face") {
  Rng rng(2);
  const auto hill = [](const Tensor& x) { return -sum(square(x - tensor({0.25, 1.5, -1})), 1); };
  CHECK(close(maximize_on_cube(hill, rng.uniform({20, 3})), matrix({{0.25, 1, 0}}), 1e-3));
}

TEST_CASE("each acquisition finds the bottom of a bowl in batches of distinct points") {
  using enum Acquisition;
  for (const Acquisition acquisition : {expected_improvement, confidence_bound, thompson}) {
    CAPTURE(acquisition);
    BayesianOptimizer optimizer(square_inputs(), {.acquisition = acquisition});
    const Simulator simulator(bowl);
    const BestRun best = optimize(simulator, optimizer, 20, 3);
    CHECK(best.observed < 1e-3);
    CHECK(simulator.evaluations() == 20);
    CHECK(optimizer.pending().size() == 0);
    CHECK(least_gap(optimizer.points()) > 1e-6);
  }
}

TEST_CASE("a maximum in awkward units, on a logarithmic range and at a bound") {
  const Inputs inputs{Input::log_uniform("rate", 1e-12, 1e-3), Input::uniform("load", 1e6, 2e6)};
  const Simulator yield([](const Tensor& x) {
    return 1e-9 * (select(x, 0, 1) / 1e5 - square(log(select(x, 0, 0) / 1e-9)) / 10);
  });
  BayesianOptimizer optimizer(inputs, {.maximize = true});
  const BestRun best = optimize(yield, optimizer, 16, 2);
  CHECK(best.point.at({0}) * 1e9 == doctest::Approx(1).epsilon(0.2));
  CHECK(best.point.at({1}) == 2e6);
  CHECK(best.observed == max(optimizer.outputs()).item());
}

TEST_CASE("the search keeps out of a failing region, but finds a minimum on its edge") {
  const auto failing_below = [](double edge) {
    return Simulator([=](std::span<const double> x) { return x[1] < edge ? NAN : bowl(x); });
  };
  BayesianOptimizer inside(square_inputs()), on_edge(square_inputs());
  CHECK(optimize(failing_below(0.5), inside, 22, 2).observed < 1e-3);
  CHECK(successful_runs(slice(inside.outputs(), 0, 6, to_end)).size() >= 11);  // of 16
  CHECK(optimize(failing_below(0.7), on_edge, 30, 2).observed < 0.025);        // 0.02 at the edge
  CHECK(least_gap(on_edge.points()) > 1e-6);
}

TEST_CASE("with noise, the best run is judged by the model and not by its luck") {
  Rng rng(3);
  const Tensor x = linspace(0, 1, 81);
  const Tensor y = where(arange(81) == 50, -0.3, 4 * square(x - 0.3) + 0.1 * rng.normal({81}));
  BayesianOptimizer optimizer({Input::uniform("x", 0, 1)});
  optimizer.tell(x, y);
  const BestRun best = optimizer.best();
  CHECK(std::abs(best.point.item() - 0.3) < 0.1);
  CHECK(std::abs(best.estimate) < 3 * best.sd);
  CHECK(std::abs(best.noise_sd - 0.1) < 0.05);
}

TEST_CASE("pending runs are kept clear of, settled when told, and saved") {
  BayesianOptimizer optimizer(square_inputs(), {.seed = 4});
  const Tensor first = optimizer.ask(4), second = optimizer.ask(4);
  CHECK(same_bits(BayesianOptimizer(square_inputs(), {.seed = 4}).ask(8), concat({first, second})));
  optimizer.tell(round(second * 1e5) / 1e5, Simulator(bowl).run(second));
  CHECK(same_bits(optimizer.pending(), first));
  CHECK_FALSE(optimizer.has_model());
  optimizer.tell(first, Simulator(bowl).run(first));
  const Tensor third = optimizer.ask();

  const TemporaryFolder folder;
  save(folder.path("state"), optimizer);
  BayesianOptimizer copy;
  load(folder.path("state"), copy);
  const Tensor fourth = optimizer.ask();
  CHECK(least_gap(concat({third, fourth})) > 0.01);
  with_threads(3, [&] { CHECK(same_bits(copy.ask(), fourth)); });
}

TEST_CASE("the optimiser goes on when all runs fail or agree, and refuses nonsense") {
  BayesianOptimizer optimizer(square_inputs());
  optimizer.tell(optimizer.ask(8), full({8}, NAN));
  CHECK(fails_with([&] { optimizer.best(); }, {"no run that succeeded"}));
  optimizer.tell(optimizer.ask(4), full({4}, 2));
  CHECK(optimizer.best().estimate == 2);
  CHECK(least_gap(concat({optimizer.ask(4), optimizer.points()})) > 0.01);

  CHECK(fails_with([&] { optimizer.ask(5000); }, {"at most 3000"}));
  CHECK(fails_with([&] { optimizer.tell(tensor({0, NAN}), scalar(1)); }, {"x2", "nan"}));
  CHECK(fails_with([&] { optimizer.tell(zeros({2, 3}), zeros({2})); }, {"[runs, 2]"}));
  CHECK(fails_with([] { BayesianOptimizer(square_inputs(), {.noise_sd = -1}); }, {"noise_sd"}));
  CHECK(search_range(Input::normal("x", 10, 2)).high == doctest::Approx(16.1805));
}

}  // namespace
}  // namespace reel::prob
