#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/sensitivity/morris.hpp>

namespace reel::prob {
namespace {

// [trajectories, inputs, columns]: the change from each run to the next in its trajectory.
Tensor moves_of(const Tensor& rows, Index inputs) {
  const Tensor paths = reshape(rows, {-1, inputs + 1, rows.shape(1)});
  return slice(paths, 1, 1, to_end) - slice(paths, 1, 0, -1);
}

}  // namespace

Tensor morris_design(const Inputs& inputs, Rng& rng, const MorrisOptions& options) {
  const Index count = std::ssize(inputs), half = options.levels / 2;
  check_design_size("morris_design", options.trajectories, count * (count + 1));
  if (half < 1 || options.levels % 2 != 0)
    fail("morris_design", "needs an even number of levels, got {}.", options.levels);
  // A move spans half the levels, which makes every level equally likely.
  const Shape shape{options.trajectories, 1, count};
  const Tensor start = rng.integers(shape, options.levels);
  const Tensor end = where(start < half, start + half, start - half);
  const Tensor turn = argsort(rng.uniform(shape));
  const Tensor levels = where(unsqueeze(arange(count + 1), 1) > turn, end, start);
  std::vector<double> margins;
  margins.reserve(count);
  for (const Input& input : inputs) margins.push_back(input.is_bounded() ? 0 : 0.025);
  const Tensor margin = tensor(margins), unit = reshape(levels, {-1, count}) / (options.levels - 1);
  return from_unit_cube(inputs, margin + (1 - 2 * margin) * unit);
}

bool is_morris_design(const Tensor& points) {
  const Index inputs = points.shape(1);
  if (points.shape(0) == 0 || points.shape(0) % (inputs + 1) != 0) return false;
  const Tensor moved = moves_of(points, inputs) != 0;
  return all((sum(moved, 1) == 1) & (sum(moved, 2) == 1)).item() == 1;
}

MorrisEffects morris_effects(const Inputs& inputs, const Tensor& points, const Tensor& outputs) {
  const Tensor rows = checked_inputs("morris_effects", points);
  const Index failed = without_failures("morris_effects", rows, outputs, 2).failed;
  if (!is_morris_design(rows))
    fail("morris_effects", "needs the runs of morris_design, all of them and in their order.");
  const Index count = rows.shape(1);
  const Tensor moves = moves_of(to_unit_cube(inputs, rows), count);
  const Tensor changes = moves_of(reshape(outputs, {-1, 1}), count);
  const Tensor effects = sum(where(moves_of(rows, count) != 0, changes / moves, 0), 1);

  const Tensor known = is_finite(effects), counts = sum(known, 0);
  const auto total = [&](const Tensor& terms) { return sum(where(known, terms, 0), 0); };
  const auto sd = [&](const Tensor& terms) {
    const Tensor squares = total(square(terms - total(terms) / counts));
    return where(counts > 1, sqrt(squares / (counts - 1)), NAN);
  };
  return {.mean = total(effects) / counts,
          .mean_size = total(abs(effects)) / counts,
          .sd = sd(effects),
          .size_error = sd(abs(effects)) / sqrt(counts),
          .counts = counts,
          .runs = rows.shape(0),
          .failed_runs = failed};
}

MorrisEffects morris_effects(const Simulator& simulator, const Inputs& inputs, Rng& rng,
                             const MorrisOptions& options) {
  const Tensor points = morris_design(inputs, rng, options);
  return morris_effects(inputs, points, simulator.run(points));
}

}  // namespace reel::prob
