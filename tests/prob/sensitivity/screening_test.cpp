#include <cmath>
#include <reel/prob/sensitivity/morris.hpp>
#include <reel/prob/sensitivity/screening.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

TEST_CASE("the lasso finds 3 inputs of 50 in 25 runs, in any units, despite a failed run") {
  Rng rng(1);
  const Tensor unit = latin_hypercube(25, 50, rng), units = pow(10, rng.uniform({50}, -6, 6));
  const Tensor outputs = matmul(gather(unit, indices({7, 30, 2}), 1), tensor({4, -3, 2}));
  const Screening found = screen_by_lasso(unit * units, where(arange(25) == 4, NAN, outputs));
  CHECK(close(slice(ranking(found.effects), 0, 0, 3), indices({7, 30, 2})));
  CHECK(found.effects.at({30}) == doctest::Approx(-3 / std::sqrt(12)).epsilon(0.05));
  CHECK(found.explained > 0.95);
  CHECK(found.failed_runs == 1);
  CHECK(screen_by_lasso(unit, rng.normal({25})).explained < 0.5);
}

TEST_CASE("Morris's effects tell linear, interacting and idle inputs apart") {
  const Inputs inputs{Input::uniform("linear", 10, 12), Input::uniform("a", -1, 1),
                      Input::uniform("b", -1, 1), Input::normal("idle", 0, 1)};
  const Simulator simulator([](std::span<const double> x) { return -3 * x[0] + x[1] * x[2]; });
  Rng rng(2);
  const MorrisEffects found = morris_effects(simulator, inputs, rng, {.trajectories = 400});
  CHECK(close(found.mean_size, tensor({6, 4.0 / 3, 4.0 / 3, 0}), 0.05));
  CHECK(close(found.mean, tensor({-6, 0, 0, 0}), 0.25));
  CHECK(close(found.sd, tensor({0, 1, 1, 0}) * std::sqrt(20.0 / 9), 0.05));
  CHECK(simulator.evaluations() == 2000);

  const Tensor points = morris_design(inputs, rng), outputs = simulator.run(points);
  const MorrisEffects damaged =
      morris_effects(inputs, points, where(arange(100) == 2, NAN, outputs));
  CHECK(damaged.failed_runs == 1);
  CHECK(sum(damaged.counts).item() == 78);
  CHECK(damaged.mean.at({0}) == doctest::Approx(-6));
  CHECK(fails_with([&] { morris_effects(inputs, gather(points, rng.permutation(100)), outputs); },
                   {"morris_design"}));
}
