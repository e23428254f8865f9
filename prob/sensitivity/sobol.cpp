#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/sensitivity/bootstrap.hpp>
#include <reel/prob/sensitivity/sobol.hpp>

namespace reel::prob {
namespace {

// [groups, inputs + 2, inputs] from A and B, each [groups, 1, inputs].
Tensor mixed(const Tensor& a, const Tensor& b) {
  return concat({a, b, where(eye(a.shape(2)) > 0, b, a)}, 1);
}

// One row for each group, whose column means give the indices. The outputs are centred, or else
// the error of a first-order index would grow with their mean.
Tensor group_terms(const Tensor& centred) {
  const Tensor both = slice(centred, 1, 0, 2);
  const Tensor change = slice(centred, 1, 2, to_end) - slice(centred, 1, 0, 1);
  return concat({mean(both, 1, Keep::axes), mean(square(both), 1, Keep::axes),
                 slice(centred, 1, 1, 2) * change, square(change) / 2},
                1);
}

// The first-order and the total indices, along the last axis.
Tensors shares(const Tensor& means) {
  const Tensor variance = slice(means, -1, 1, 2) - square(slice(means, -1, 0, 1));
  return split(slice(means, -1, 2, to_end) / variance, -1, 2);
}

SobolIndices estimate(const Tensor& outputs, Index inputs, Rng& rng, const SobolOptions& options) {
  const Tensor all = reshape(cast(outputs, DType::float64), {-1, inputs + 2});
  const Tensor whole = gather(all, successful_runs(sum(all * 0, 1)));
  SobolIndices result{.runs = all.size(),
                      .failed_runs = all.size() - successful_runs(all).size(),
                      .groups = all.shape(0),
                      .dropped_groups = all.shape(0) - whole.shape(0)};
  if (whole.shape(0) < 2) {
    fail<NumericalError>("sobol_indices",
                         "needs 2 groups with no failed run, got {} of {} ({} runs failed).",
                         whole.shape(0), result.groups, result.failed_runs);
  }
  const Tensor independent = slice(whole, 1, 0, 2);
  const double range = (max(independent) - min(independent)).item();
  if (range == 0)
    fail<NumericalError>("sobol_indices", "the output never varies, so it has no shares.");
  result.mean = mean(independent).item();
  result.variance = variance(independent).item();

  const Tensor terms = group_terms((whole - result.mean) / range);
  const Tensors indices = shares(mean(terms, 0));
  result.first = indices[0];
  result.total = indices[1];
  if (options.resamples == 0) return result;
  const Tensors resampled = shares(resampled_means(terms, options.resamples, rng));
  result.first_band = central_band(resampled[0], options.confidence);
  result.total_band = central_band(resampled[1], options.confidence);
  return result;
}

}  // namespace

Tensor saltelli_design(const Inputs& inputs, Index groups, Rng& rng) {
  const Index count = std::ssize(inputs);
  check_design_size("saltelli_design", groups, count * (count + 2));
  const Tensors halves = split(scrambled_sobol(groups, 2 * count, rng), 1, 2);
  const auto points = [&](int half) { return unsqueeze(from_unit_cube(inputs, halves[half]), 1); };
  return reshape(mixed(points(0), points(1)), {-1, count});
}

Index saltelli_fault(const Tensor& points) {
  const Index inputs = points.shape(1), whole = points.shape(0) / (inputs + 2) * (inputs + 2);
  if (whole == 0) return 0;
  const Tensor groups = reshape(slice(points, 0, 0, whole), {-1, inputs + 2, inputs});
  const Tensor wrong = any(groups != mixed(slice(groups, 1, 0, 1), slice(groups, 1, 1, 2)), 2);
  if (any(wrong).item() != 0)
    return static_cast<Index>(argmax(cast(flatten(wrong), DType::float64)).item());
  return whole < points.shape(0) ? whole : -1;
}

SobolIndices sobol_indices(const Tensor& points, const Tensor& outputs, Rng& rng,
                           const SobolOptions& options) {
  const Tensor rows = checked_inputs("sobol_indices", points);
  check_one_per_run("sobol_indices", outputs, rows.shape(0));
  if (const Index run = saltelli_fault(rows); run >= 0) {
    fail("sobol_indices",
         "needs the runs of saltelli_design in their order, but row {} does not fit. For any "
         "other design, fit a surrogate first.",
         run);
  }
  return estimate(outputs, rows.shape(1), rng, options);
}

SobolIndices sobol_indices(const Simulator& simulator, const Inputs& inputs, Rng& rng,
                           const SobolOptions& options) {
  const Tensor outputs = simulator.run(saltelli_design(inputs, options.groups, rng));
  return estimate(outputs, std::ssize(inputs), rng, options);
}

}  // namespace reel::prob
