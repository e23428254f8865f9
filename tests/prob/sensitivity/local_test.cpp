#include <cmath>
#include <reel/prob/sensitivity/local.hpp>
#include <reel/prob/sensitivity/propagation.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

namespace {

LocalSensitivity differences_of(const std::function<double(double)>& f, double x,
                                const DifferenceOptions& options = {}) {
  return local_sensitivity([&](std::span<const double> at) { return f(at[0]); }, tensor({x}),
                           {.hessian = true, .differences = options});
}

}  // namespace

TEST_CASE("differences agree with autodiff for inputs of any size, and count their runs") {
  Rng rng(1);
  for (int trial = 0; trial < 20; ++trial) {
    const Tensor sizes = pow(10, rng.uniform({4}, -30, 30)), weights = rng.normal({4});
    const Simulator simulator(
        [&](const Tensor& x) { return exp(0.3 * dot(weights, x / sizes)) + sum(sin(x / sizes)); });
    const Tensor point = sizes * rng.normal({4});
    const LocalSensitivity exact = local_sensitivity(simulator, point, {.hessian = true});
    const LocalSensitivity found =
        local_sensitivity(simulator, point, {.hessian = true, .by_differences = true});
    CHECK(close(found.gradient * sizes, exact.gradient * sizes, 1e-8));
    CHECK(close(found.hessian * outer(sizes, sizes), exact.hessian * outer(sizes, sizes), 1e-5));
    CHECK(exact.evaluations == 1);
    CHECK(found.evaluations == simulator.evaluations() - 1);
  }
}

TEST_CASE("differences are right at and near zero, whatever the function's own scale") {
  for (const double scale : {1e-9, 1e-3, 1.0, 1e6}) {
    for (const double place : {0.0, 1e-17, 1e-6}) {
      INFO(scale, " ", place);
      const auto f = [=](double x) { return 2 + std::atan(1 + x / scale); };
      const LocalSensitivity found = differences_of(f, place * scale);
      const double u = 1 + place;
      CHECK(close(found.gradient * scale, 1 / (1 + u * u), 1e-7));
      CHECK(close(found.hessian * scale * scale, -2 * u / std::pow(1 + u * u, 2), 1e-4));
    }
  }
}

TEST_CASE("differences cope with offsets, edges, flat inputs and few digits") {
  CHECK(close(differences_of([](double x) { return std::tanh(x - 1e7); }, 1e7).gradient, 1, 1e-7));
  CHECK(close(differences_of([](double x) { return 1e8 + std::sin(x); }, 1).gradient, std::cos(1),
              1e-5));
  const auto one_sided = [](double x) { return x < 0 ? NAN : std::exp(2 * x); };
  CHECK(close(differences_of(one_sided, 0).gradient, 2, 1e-8));
  CHECK(close(differences_of(one_sided, 0).hessian, 4, 1e-4));
  CHECK(close(differences_of([](double x) { return std::max(x, 3.0); }, 2.7).gradient, 0, 0));
  CHECK(close(differences_of([](double x) { return x * x * x; }, 0).gradient, 0));
  const auto six_digits = [](double x) { return std::round(1e5 * std::exp(x)) / 1e5; };
  const LocalSensitivity rough = differences_of(six_digits, 1, {.precision = 2e-6});
  CHECK(close(rough.gradient, std::exp(1), 1e-3));
  CHECK(std::abs(rough.gradient.item() - std::exp(1)) < rough.gradient_error.item());
  CHECK_THROWS_AS(differences_of(one_sided, -1), NumericalError);
}

TEST_CASE("first-order variance uses the whole covariance, and Monte Carlo agrees") {
  const Tensor units = tensor({1e-6, 1e5, 1}), point = units * tensor({1, 2, 3});
  const Tensor covariance = outer(units, units) * matrix({{1, -1, 0}, {-1, 4, 0}, {0, 0, 0}});
  const Simulator line([&](const Tensor& x) { return dot(x / units, tensor({3, 1, 5})); });
  const LocalSensitivity local = local_sensitivity(line, point);
  CHECK(close(local.scaled(), tensor({3, 2, 15})));
  CHECK(close(local.relative(), tensor({3, 2, 15}) / 20));
  CHECK(local.variance(covariance) == doctest::Approx(7));
  CHECK(close(local.weighted(covariance), tensor({3, 2, 0}) / std::sqrt(7)));
  CHECK(close(local.shares(covariance), tensor({6, 1, 0}) / 7));

  Rng rng(2);
  const Propagation sampled = propagate(line, point, covariance, 4000, rng);
  CHECK(std::abs(sampled.mean - 20) < 3 * sampled.mean_error);
  CHECK(std::abs(sampled.sd - std::sqrt(7)) < 3 * sampled.sd_error);
  CHECK(sampled.sd_error == doctest::Approx(std::sqrt(7.0 / 8000)).epsilon(0.1).scale(0));
  CHECK(close(sampled.band().upper, 20 + 1.96 * std::sqrt(7), 0.02));

  CHECK(fails_with([&] { local.variance(units); }, {"independent"}));
  CHECK(fails_with([&] { local.variance(2 - eye(3)); }, {"cannot all hold"}));
  CHECK(fails_with([&] { local.mean(covariance); }, {"no Hessian"}));
}

TEST_CASE("curvature shifts the mean, and failed runs are counted") {
  const Simulator bowl([](const Tensor& x) { return sum(square(x)); });
  const LocalSensitivity local = local_sensitivity(bowl, tensor({1, 0}), {.hessian = true});
  CHECK(local.mean(independent(tensor({2, 3}))) == doctest::Approx(14));

  Rng rng(3);
  const Simulator root([](std::span<const double> x) { return std::sqrt(x[0]); });
  const Propagation sampled = propagate(root, {Input::uniform("x", -1, 1)}, 1000, rng);
  CHECK(sampled.failed_runs + sampled.outputs.size() == 1000);
  CHECK(std::abs(sampled.failed_runs - 500) < 50);
  CHECK(std::abs(sampled.mean - 2.0 / 3) < 3 * sampled.mean_error);
}

TEST_CASE("a tensor function that only reads its inputs gets differences, not zeros") {
  const Simulator wrapped([](const Tensor& x) { return scalar(std::sin(x.at({0}))); });
  CHECK(close(local_sensitivity(wrapped, tensor({1})).gradient, std::cos(1.0), 1e-8));
}

TEST_CASE("a numerical error in a batch fails only the runs that cause it") {
  const auto positive = [](const Tensor& x) {
    if (min(x).item() < 0) fail<NumericalError>("model", "is negative.");
    return sum(x, 1);
  };
  CHECK(close(Simulator(positive, {.batched = true}).run(tensor({1, -1, 2})), tensor({1, NAN, 2})));
}
