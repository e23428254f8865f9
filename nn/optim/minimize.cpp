#include <cmath>
#include <limits>
#include <reel/engine/ops.hpp>
#include <reel/nn/optim/line_search.hpp>
#include <reel/nn/optim/minimize.hpp>

namespace reel::nn {
namespace {

// In a row, that lower neither the value nor the gradient.
constexpr Index max_idle_iterations = 30;

struct Point {
  Tensor x;
  double value = std::numeric_limits<double>::quiet_NaN();
  Tensor gradient;
  double gradient_norm = value;
  double rounding = 0;  // the likely error in the value
  double decrease = 0;  // from the point before
};

Point evaluate(const Objective& objective, const Tensor& x, MinimizeReport& report) {
  Point point{.x = x, .gradient = zeros_like(x)};
  ++report.evaluations;
  try {
    const auto [value, gradient] = objective(x);
    const double epsilon = value.dtype() == DType::float32 ? 0x1p-23 : 0x1p-52;
    point = {x, value.item(), gradient, max(abs(gradient)).item(),
             16 * epsilon * std::abs(value.item())};
  } catch (const NumericalError&) {
    if (report.evaluations == 1) throw;  // at the start there is no step to reject
  }
  if (!std::isfinite(point.value + point.gradient_norm)) ++report.rejected;
  return point;
}

// One quasi-Newton step, which also teaches `inverse_hessian`.
std::optional<Point> advance(const Objective& objective, const Point& here,
                             InverseHessian& inverse_hessian, MinimizeReport& report) {
  const Tensor direction = -inverse_hessian.times(here.gradient);
  const double slope = dot(direction, here.gradient).item();
  if (!(slope < 0)) return std::nullopt;
  Point next;
  const auto along = [&](double step) {
    next = evaluate(objective, here.x + step * direction, report);
    return LinePoint{step, next.value, dot(direction, next.gradient).item()};
  };
  // With no curvature to go on, the first trial has length 1. Otherwise it is the whole step, or
  // the step at which a parabola gains what the last one did (Nocedal and Wright, equation 3.60).
  const double repeat = here.decrease > here.rounding ? 2.02 * here.decrease / -slope : 1;
  const double first_step =
      inverse_hessian.is_identity() ? 1 / std::sqrt(-slope) : std::min(1.0, repeat);
  const auto found = wolfe_search(along, {0, here.value, slope}, first_step, here.rounding);
  if (!found) return std::nullopt;
  if (found->slope > slope) {
    inverse_hessian.update(found->step * direction, next.gradient - here.gradient,
                           -found->step * found->step * slope);
  }
  next.decrease = here.value - next.value;
  return next;
}

}  // namespace

Tensor as_float64_vector(const Tensors& parameters) {
  return cast(join(parameters), DType::float64);
}

Minimum<Tensor> minimize_vector(const Objective& objective, const Tensor& start,
                                const MinimizeOptions& options) {
  if (start.size() == 0)
    fail("minimize", "the start has no float tensor to adjust. Are all Frozen?");
  const Untaped untaped;
  const auto own = options.method == Method::lbfgs ? limited_memory_bfgs() : self_scaled_broyden();
  InverseHessian& inverse_hessian = options.inverse_hessian ? *options.inverse_hessian : *own;
  MinimizeReport report;
  Point here = evaluate(objective, start, report);
  const double tolerance = options.gradient_tolerance * std::min(1.0, here.gradient_norm);
  const auto finish = [&](Stop stop) {
    report.stop = stop;
    return Minimum<Tensor>{report, here.x};
  };

  Point record = here;
  for (Index idle = 0;; ++report.iterations) {
    report.value = here.value;
    report.gradient_norm = here.gradient_norm;
    if (!std::isfinite(here.value + here.gradient_norm)) return finish(Stop::bad_start);
    const bool go_on = report.iterations == 0 || !options.monitor || options.monitor(report);
    if (here.gradient_norm <= tolerance) return finish(Stop::converged);
    if (!go_on) return finish(Stop::interrupted);
    if (report.iterations >= options.max_iterations) return finish(Stop::iteration_limit);

    std::optional<Point> next = advance(objective, here, inverse_hessian, report);
    if (!next && !inverse_hessian.is_identity()) {  // the estimate may be at fault
      inverse_hessian.reset();
      next = advance(objective, here, inverse_hessian, report);
    }
    if (!next || idle >= max_idle_iterations) return finish(Stop::stalled);
    here = *next;
    idle = here.value < record.value || here.gradient_norm < record.gradient_norm ? 0 : idle + 1;
    record.value = std::min(record.value, here.value);
    record.gradient_norm = std::min(record.gradient_norm, here.gradient_norm);
  }
}

std::string to_string(const MinimizeReport& report) {
  constexpr std::array reasons{"converged", "stalled, as no step lowers the value",
                               "reached the iteration limit", "was interrupted",
                               "could not start, as the value or gradient is not finite"};
  std::string text =
      fmt::format("{}: value {:.6g}, gradient {:.2g}, after {} iterations and {} evaluations",
                  reasons[static_cast<int>(report.stop)], report.value, report.gradient_norm,
                  report.iterations, report.evaluations);
  if (report.rejected > 0) text += fmt::format(" ({} not finite)", report.rejected);
  if (!report.eager_reason.empty()) text += "; ran eagerly (" + report.eager_reason + ")";
  return text;
}

}  // namespace reel::nn
