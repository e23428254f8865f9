#include <boost/math/distributions/students_t.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/surrogates/indices.hpp>

namespace reel::prob {
namespace {

constexpr Index fold_count = 5;

// `rng` is a copy, so that every fit is sampled at the same points.
SobolIndices indices_of(const SurrogateModel& model, const Inputs& inputs, Rng rng,
                        const SobolOptions& options) {
  if (!model.chaos) {
    const Tensor points = saltelli_design(inputs, options.groups, rng);
    return sobol_indices(points, model.mean(points), rng, options);
  }
  const Tensor first = model.chaos->first_order_indices(), total = model.chaos->total_indices();
  return {first,
          total,
          {first, first},
          {total, total},
          model.chaos->output_mean(),
          model.chaos->output_variance()};
}

Band widened(const Tensor& value, const Band& sampling, const Tensors& refits, double unexplained,
             double confidence) {
  const double t = quantile(boost::math::students_t(fold_count - 1), 0.5 + confidence / 2);
  Tensor squared = t * t * (fold_count - 1) * variance(stack(refits), 0);
  if (sampling.lower.defined()) squared += square((sampling.upper - sampling.lower) / 2);
  return {clamp((value - sqrt(squared)) * (1 - unexplained), 0, 1),
          clamp(value + sqrt(squared) + unexplained * (1 - value), 0, 1)};
}

}  // namespace

SurrogateIndices sobol_indices(Surrogate method, const Inputs& inputs, const Tensor& points,
                               const Tensor& outputs, Rng& rng, const SobolOptions& options) {
  const Tensor rows = as_rows("sobol_indices", points, std::ssize(inputs));
  const auto [x, y, failed] = without_failures("sobol_indices", rows, outputs, 2 * fold_count);
  const bool is_probability = options.confidence > 0 && options.confidence < 1;
  if (!is_probability) {
    fail("sobol_indices", "needs a confidence between 0 and 1, got {}.", options.confidence);
  }
  if ((max(y) == min(y)).item() != 0) {
    fail("sobol_indices", "every run gave {}, so there is no variance to share out.", y.at({0}));
  }
  if (auto* chaos = std::get_if<PolynomialChaos>(&method)) chaos->inputs = inputs;

  const Rng sampler = rng.split();
  const SurrogateModel model = fit(method, x, y);
  SurrogateIndices result{indices_of(model, inputs, sampler, options), model};
  result.runs = rows.shape(0);
  result.failed_runs = failed;
  result.groups = result.dropped_groups = 0;
  result.outside =
      mean(cast(model.region.is_outside(sobol_design(inputs, 1024, rng)), DType::float64)).item();

  if (auto* chaos = std::get_if<PolynomialChaos>(&method)) chaos->validate = false;
  Tensors firsts, totals;
  result.held_out = zeros_like(y);
  for (const auto& [train, test] : k_fold(y.size(), fold_count, rng)) {
    const SurrogateModel refit = fit(method, gather(x, train), gather(y, train));
    result.held_out += scatter_add(refit.mean(gather(x, test)), test, y.size());
    const SobolIndices moved = indices_of(refit, inputs, sampler, {options.groups, 0});
    firsts.push_back(moved.first);
    totals.push_back(moved.total);
  }
  result.explained = explained_variance(result.held_out, y);
  const double rest = std::min(1 - result.explained, 1.0);
  result.first_band = widened(result.first, result.first_band, firsts, rest, options.confidence);
  result.total_band = widened(result.total, result.total_band, totals, rest, options.confidence);
  return result;
}

}  // namespace reel::prob
