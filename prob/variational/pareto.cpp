#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/variational/pareto.hpp>

namespace reel::prob {
namespace {

// Its survival function is (1 + shape x / scale)^(-1 / shape).
struct Pareto {
  double shape, scale;

  Tensor quantile(const Tensor& p) const { return scale * expm1(-shape * log1p(-p)) / shape; }
};

Tensor midpoints(Index count) { return (arange(count, DType::float64) + 0.5) / count; }

// Zhang and Stephens (2009): for b = shape / scale the best shape is mean log(1 + b x), and b is
// averaged over a grid, by likelihood. A prior worth 10 draws then pulls the shape towards 0.5.
Pareto fit_pareto(const Tensor& sorted) {
  const Index count = sorted.size();
  const double quartile = sorted.at({(count + 2) / 4 - 1});
  const auto points = 30 + static_cast<Index>(std::sqrt(count));
  const Tensor grid =
      (1 / sqrt(midpoints(points)) - 1) / (3 * quartile) - 1 / sorted.at({count - 1});
  const Tensor shapes = mean(log1p(outer(grid, sorted)), 1);
  const double b = dot(softmax(count * (log(grid / shapes) - shapes - 1)), grid).item();
  const double shape = mean(log1p(b * sorted)).item();
  const auto draws = static_cast<double>(count);
  return {(draws * shape + 10 * 0.5) / (draws + 10), shape / b};
}

}  // namespace

ImportanceWeights pareto_smooth(const Tensor& log_ratios) {
  const Index count = log_ratios.size();
  if (log_ratios.rank() != 1 || count < 25) {
    fail("pareto_smooth", "needs a vector of at least 25 log ratios, got {}.", log_ratios.shape());
  }
  const Tensor logs = where(is_nan(log_ratios), -INFINITY, cast(log_ratios, DType::float64));
  if (!std::isfinite(max(logs).item())) return {zeros({count}), INFINITY, 0};
  const Tensor order = argsort(logs);
  Tensor ratios = exp(gather(logs, order) - max(logs));

  const auto draws = static_cast<double>(count);
  const auto tail = static_cast<Index>(std::ceil(std::min(draws / 5, 3 * std::sqrt(draws))));
  const double cutoff = ratios.at({count - tail - 1});
  double k = 0;
  if (cutoff < 1 - 1e-6) {  // otherwise the tail is only rounding
    const Pareto pareto = fit_pareto(slice(ratios, 0, -tail, to_end) - cutoff);
    k = std::isnan(pareto.shape) ? INFINITY : pareto.shape;  // most of the tail underflowed
    if (std::isfinite(k)) {
      const Tensor smoothed = minimum(cutoff + pareto.quantile(midpoints(tail)), 1.0);
      ratios = concat({slice(ratios, 0, 0, -tail), smoothed});
    }
  }
  const Tensor weights = scatter_add(ratios / sum(ratios), order, count);
  return {weights, k, 1 / sum(square(weights)).item()};
}

}  // namespace reel::prob
