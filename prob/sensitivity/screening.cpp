#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/screening.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {

Tensor ranking(const Tensor& effects) { return argsort(-abs(effects)); }

Screening screen_by_lasso(const Tensor& points, const Tensor& outputs, std::uint64_t seed) {
  const auto [x, y, failed] = without_failures("screen_by_lasso", points, outputs, 5);
  if (max(y).item() == min(y).item())
    fail<NumericalError>("screen_by_lasso", "the output never varies.");
  // With so few runs, a fold that takes away many changes what the lasso can recover.
  Lasso method{.folds = y.size() <= 64 ? y.size() : 10, .seed = seed};
  const LassoPath path = lasso_path(method, x, y);
  method.penalty = gather(path.penalties, argmin(path.errors)).item();
  const LinearModel model = fit(method, x, y);
  const Tensor effects = slice(model.coefficients(), 0, 1, to_end) * standard_deviation(x, 0);
  return {model, effects, static_cast<Index>(sum(effects != 0).item()),
          1 - (min(path.errors) / variance(y)).item(), failed};
}

}  // namespace reel::prob
