#include <cmath>
#include <numbers>
#include <reel/prob/sensitivity/sobol.hpp>

#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using testing::close;
using testing::fails_with;
using testing::same_bits;

// With standard normal inputs the variance is 1 + 4 + 9, and the last input does nothing.
double interacting(std::span<const double> x) { return x[0] + 2 * x[1] + 3 * x[0] * x[2]; }
Inputs four_normals() { return {4, Input::normal("x", 0, 1)}; }
Tensor exact_first() { return tensor({1, 4, 0, 0}) / 14; }
Tensor exact_total() { return tensor({10, 4, 9, 0}) / 14; }

TEST_CASE("a simulator counts its runs, and turns failures into NaN") {
  const Tensor points = reshape(linspace(-1, 4, 80), {40, 2});
  const Tensor expected = log(select(points, 1, 0));
  const Simulator box([](std::span<const double> x) {
    if (x[0] < 0) throw NumericalError("negative");
    return std::log(x[0]);
  });
  const auto first_log = [](const Tensor& x) { return log(select(x, -1, 0)); };
  for (const Simulator& simulator :
       {box, Simulator(first_log), Simulator(first_log, {.batched = true}),
        Simulator(first_log, {.thread_safe = true})}) {
    CHECK(close(simulator.run(points), expected));
    CHECK(close(simulator(tensor({1, 2})), scalar(0)));
    CHECK(simulator.evaluations() == 41);
  }
  CHECK(successful_runs(expected).size() == 32);
  CHECK(fails_with([&] { Simulator([](const Tensor& x) { return x; }).run(points); },
                   {"one number"}));
}

TEST_CASE("each input's cdf undoes its quantile, and its mean is right") {
  const std::vector<std::pair<Input, double>> cases{
      {Input::uniform("x", -1, 3), 1},
      {Input::log_uniform("x", 1, 100), 99 / std::log(100)},
      {Input::triangular("x", 0, 1, 5), 2},
      {Input::triangular("x", 0, 0, 3), 1},
      {Input::triangular("x", 0, 3, 3), 2},
      {Input::normal("x", 5, 2), 5},
      {Input::truncated_normal("x", 0, 1, 0, HUGE_VAL), std::sqrt(2 / std::numbers::pi)},
      {Input::truncated_normal("x", 0, 1, 10, HUGE_VAL), 10.098093},
      {Input::log_normal("x", 1, 0.5), std::exp(1.125)}};
  const Tensor probability = (arange(4000) + 0.5) / 4000;
  for (const auto& [input, average] : cases) {
    CHECK(close(input.cdf(input.quantile(probability)), probability, 1e-11));
    CHECK(close(mean(input.quantile(probability)), average, 1e-4));
  }
  CHECK(fails_with([] { Input::uniform("depth", 2, 1); }, {"depth", "uniform(2, 1)"}));
  CHECK(fails_with([] { Input::log_uniform("x", 0, 1); }, {"positive"}));
  CHECK(fails_with([] { Input::normal("x", 0, 0); }, {"positive sd"}));
}

TEST_CASE("the plain Sobol sequence keeps its zero, and the scrambled one never meets it") {
  CHECK(close(sort(flatten(plain_sobol(4, 1))), tensor({0, 0.25, 0.5, 0.75}), 0));
  Rng rng(1);
  CHECK(all(is_finite(sobol_design(four_normals(), 4096, rng))).item() == 1);
  CHECK(fails_with([] { plain_sobol(4, 4000); }, {"3667"}));
  CHECK(fails_with([] { plain_sobol(Index{1} << 40, 2); }, {"runs"}));
}

TEST_CASE("designs have one run in each interval of each input") {
  Rng rng(2);
  for (const Tensor& design : {latin_hypercube(64, 5, rng), scrambled_sobol(64, 5, rng)})
    CHECK(close(sort(floor(design * 64), 0) - unsqueeze(arange(64), 1), 0, 0));
  const Tensor squares = matmul(floor(scrambled_sobol(64, 2, rng) * 8), tensor({8, 1}));
  CHECK(close(sort(squares) - arange(64), 0, 0));
  Rng one(3), other(3);
  CHECK(same_bits(scrambled_sobol(8, 3, one), slice(scrambled_sobol(32, 3, other), 0, 0, 8)));
}

TEST_CASE("Sobol indices meet the exact ones inside their intervals, whatever the offset") {
  for (const double offset : {0.0, 1e8}) {
    Rng rng(4);
    const Simulator simulator([=](std::span<const double> x) { return offset + interacting(x); });
    const SobolIndices found = sobol_indices(simulator, four_normals(), rng, {.groups = 32768});
    CHECK(close(found.first, exact_first(), 0.02));
    CHECK(close(found.total, exact_total(), 0.02));
    CHECK(all(found.total_band.lower <= exact_total()).item() == 1);
    CHECK(all(found.total_band.upper >= exact_total()).item() == 1);
    CHECK(found.variance == doctest::Approx(14).epsilon(0.02));
    CHECK(simulator.evaluations() == 32768 * 6);
  }
}

TEST_CASE("Sobol indices refuse other designs, and drop a failed run's whole group") {
  Rng rng(5);
  const Simulator simulator(interacting);
  const Tensor points = saltelli_design(four_normals(), 64, rng), outputs = simulator.run(points);
  for (const Tensor& other : {latin_hypercube(four_normals(), 384, rng),
                              gather(points, rng.permutation(384)), slice(points, 0, 0, 383)})
    CHECK(fails_with([&] { sobol_indices(other, simulator.run(other), rng); }, {"does not fit"}));

  const SobolIndices damaged = sobol_indices(points, where(arange(384) == 3, NAN, outputs), rng);
  const SobolIndices rest =
      sobol_indices(slice(points, 0, 6, to_end), slice(outputs, 0, 6, to_end), rng);
  CHECK(damaged.failed_runs == 1);
  CHECK(damaged.dropped_groups == 1);
  CHECK(close(damaged.first, rest.first));
  CHECK(close(damaged.total, rest.total));
  CHECK(fails_with([&] { sobol_indices(points, outputs * NAN, rng); }, {"384 runs failed"}));
  CHECK(fails_with([&] { sobol_indices(points, full({384}, 0.1), rng); }, {"never varies"}));
}

}  // namespace
}  // namespace reel::prob
