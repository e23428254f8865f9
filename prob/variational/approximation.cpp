#include <algorithm>
#include <ostream>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/mcmc/density.hpp>
#include <reel/prob/variational/approximation.hpp>
#include <utility>

namespace reel::prob {
namespace {

constexpr double doubtful_k = 0.5, unusable_k = 0.7;
// A few draws can miss a heavy tail, but not a wide spread of the log ratios. For a mean-field fit
// to two parameters, their sd is the correlation that it ignores.
constexpr double doubtful_spread = 0.7;

// Each row holds the result of `function` at one point, and then the number that it returned.
Tensor evaluate(const RawFunction& function, const Tensor& points, Index width) {
  const Vector coordinates = points.to_vector();
  Vector values(points.shape(0) * (width + 1), NAN);
  for (Index row = 0; row < points.shape(0); ++row) {
    double* result = &values[row * (width + 1)];
    result[width] = function(&coordinates[row * points.shape(1)], result);
  }
  return tensor(values, {points.shape(0), width + 1});
}

void advise_on_fit(Approximation& fit, double spread) {
  const auto outside = static_cast<Index>(sum(!is_finite(fit.log_p)).item());
  if (outside > 0) {
    fit.advice.push_back(
        {fmt::format("The posterior has no finite density at {} of {} draws. Give each bounded "
                     "parameter its constraint.",
                     outside, fit.log_p.size()),
         100 * outside > fit.log_p.size()});
  }
  // k ignores the size of the ratios' spread, and means little when that is tiny.
  if (fit.effective_draws > 0.95 * static_cast<double>(fit.log_p.size())) return;
  if (fit.pareto_k > unusable_k) {
    fit.advice.push_back(
        {fmt::format("The approximation misses part of the posterior (Pareto k {:.2f}; below 0.7 "
                     "is usable), so its intervals are likely too narrow. Use NUTS.",
                     fit.pareto_k),
         true});
  } else if (fit.pareto_k > doubtful_k || spread > doubtful_spread) {
    fit.advice.push_back(
        {fmt::format("The approximation is rough, and its intervals may be too narrow (Pareto k "
                     "{:.2f}, and log(p / q) has sd {:.2f}; good is below 0.5 and 0.7).",
                     fit.pareto_k, spread)});
  }
}

}  // namespace

Approximation assess(const Target& target, const Tensor& points, const Tensor& log_q) {
  const Index draws = points.shape(0);
  const Tensor values = flatten(evaluate(prepare_density(target, false).function, points, 0));
  const Tensor log_p = where(is_nan(values), -INFINITY, values);
  const Tensor log_ratios = log_p - log_q;
  Approximation fit{pareto_smooth(log_ratios)};
  fit.quantities = target.quantities(select(points, 0, 0));
  fit.free = points;
  fit.log_p = log_p;
  fit.log_q = log_q;

  const std::vector<std::string> names = element_names(fit.quantities);
  fit.table =
      slice(evaluate(prepare_quantities(target).function, points, std::ssize(names)), 1, 0, -1);
  for (Index column = 0; auto& [name, value] : fit.quantities) {
    const Index start = std::exchange(column, column + value.size());
    value = reshape(slice(fit.table, 1, start, column), value.shape().inserted(0, draws));
  }
  fit.summaries = summarize(unsqueeze(fit.table, 0), names);

  fit.elbo = mean(log_ratios).item();
  const double spread = standard_deviation(log_ratios).item();
  fit.elbo_error = spread / std::sqrt(draws - 1);
  fit.log_evidence = logsumexp(log_ratios).item() - std::log(draws);
  advise_on_fit(fit, spread);
  return fit;
}

Tensor Approximation::operator[](std::string_view quantity) const {
  const auto found = std::ranges::find(quantities, quantity, &Quantity::name);
  if (found == quantities.end()) fail("Approximation", "has nothing named '{}'.", quantity);
  return found->value;
}

void check_approximation(std::string_view method, const Target& target, Index draws) {
  if (target.size() == 0) fail(method, "the start has no parameter to infer. Are all Frozen?");
  if (draws < 25) fail(method, "needs at least 25 draws to check its fit, got {}.", draws);
}

void fail_to_start(std::string_view method, const Target& target) {
  fail<NumericalError>(method,
                       "found no start with a finite density. At the given start, {}. Check the "
                       "data and the constraints, or give another start.",
                       explain_failure(target, target.start.to_vector(), true));
}

std::string to_string(const Approximation& fit) {
  return fmt::format("{} draws: ELBO {:.6g} ± {:.2g}, Pareto k {:.2f}\n{}", fit.log_p.size(),
                     fit.elbo, fit.elbo_error, fit.pareto_k,
                     to_string(fit, SummaryColumns::estimates));
}

std::ostream& operator<<(std::ostream& stream, const Approximation& approximation) {
  return stream << to_string(approximation);
}

}  // namespace reel::prob
