#include <cmath>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/prob/regression/nonlinear.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

namespace {

struct Pair {
  Tensor a, b;
};
Pair pair_of(double a, double b) { return {scalar(a), scalar(b)}; }

const auto line = [](const Pair& p, const Tensor& x) { return p.a + p.b * x; };
const auto saturation = [](const Pair& p, const Tensor& x) { return p.a * (1 - exp(-p.b * x)); };

}  // namespace

TEST_CASE("a curve that is a line agrees with linear least squares, and can be saved") {
  const Tensor x = linspace(0, 5, 12), y = 1 + 2 * x + Rng(1).normal({12});
  const auto model = fit(Curve{line, pair_of(0, 0)}, x, y);
  const LinearModel linear = fit(LeastSquares{}, x, y);
  CHECK(model.report.converged());
  CHECK(close(model.report.covariance(), linear.covariance(), 1e-10));
  CHECK(close(model.predict(2 * x).band().upper, linear.predict(2 * x).band().upper, 1e-10));

  const TemporaryFolder folder;
  save(folder.path("model.safetensors"), model);
  std::remove_const_t<decltype(model)> loaded;
  load(folder.path("model.safetensors"), loaded);
  CHECK(same_bits(loaded.predict(x).sd(), model.predict(x).sd()));
}

TEST_CASE("poor starts: a plateau, a saddle, and sizes that are far out") {
  const Tensor x = tensor({1, 2, 3, 5, 7, 10}), y = saturation(pair_of(200, 0.5), x);
  for (const double units : {1.0, 1e-20, 1e20}) {
    for (const Pair& start : {pair_of(1, 1), pair_of(0, 0), pair_of(1, 8), pair_of(1e4, 1e-6)}) {
      INFO(units, " ", start.a.item(), " ", start.b.item());
      const NonlinearReport report = fit(Curve{saturation, start}, x, y * units).report;
      CHECK(report.converged());
      CHECK(close(report.values / tensor({units, 1}), tensor({200, 0.5}), 1e-9));
    }
  }
}

TEST_CASE("two terms that start alike are told apart") {
  const Tensor t = linspace(0, 4, 30), y = 3 * exp(-0.5 * t) + 2 * exp(-4 * t);
  const auto residuals = [&](const Pair& p) { return matmul(p.a, exp(-outer(p.b, t))) - y; };
  const auto found = least_squares(residuals, Pair{ones({2}), ones({2})});
  CHECK(close(sort(found.parameters.b), tensor({0.5, 4}), 1e-8));
}

TEST_CASE("parameters that only act together are undetermined") {
  const Tensor x = linspace(1, 2, 9), y = 6 * x + 1 + 0.01 * Rng(1).normal({9});
  const auto residuals = [&](const Tensors& p) { return p[0] * p[1] * x + p[2] - y; };
  const NonlinearReport report = least_squares(residuals, Tensors(4, scalar(1))).report;
  CHECK(report.converged());
  CHECK(close(cast(report.undetermined, DType::float64), tensor({1, 1, 0, 1})));
  CHECK(close(select(report.standard_errors, 0, 2),
              select(fit(LeastSquares{}, x, y).standard_errors(), 0, 0), 1e-8));
}

TEST_CASE("a failure is never called convergence") {
  const auto nowhere = [](const Tensor& p) { return sqrt(-1 - p * p); };
  CHECK(least_squares(nowhere, scalar(1)).report.stop == nn::Stop::bad_start);
  const auto wall = [](const Tensor& p) { return where(p > 1, p, NAN); };
  CHECK(least_squares(wall, scalar(2)).report.stop == nn::Stop::stalled);
  const auto valley = [](const Pair& p) { return stack({10 * (p.b - p.a * p.a), 1 - p.a}); };
  const Pair start = pair_of(-1.2, 1);
  CHECK(close(least_squares(valley, start).report.values, 1.0));
  CHECK(least_squares(valley, start, {.max_iterations = 2, .max_attempts = 1}).report.stop ==
        nn::Stop::iteration_limit);
  CHECK(
      least_squares(valley, start, {.monitor = [](Index, double) { return false; }}).report.stop ==
      nn::Stop::interrupted);
}
