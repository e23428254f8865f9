#include <cmath>
#include <limits>
#include <reel/engine/check_gradient.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>

namespace reel {
namespace {

Tensors random_like(Rng& rng, const Tensors& tensors) {
  return split_like(rng.normal(join(tensors).shape()), tensors);
}

double dot(const Tensors& left, const Tensors& right) {
  return sum(join(left) * join(right)).item();
}

// The slope of weights . f along `direction`, by the five-point formula, whose error is O(h^4).
double difference(const ListFunction& f, const Tensors& x, const Tensors& direction,
                  const Tensors& weights, double step) {
  const auto at = [&](double steps) {
    return dot(f(split_like(join(x) + steps * step * join(direction), x)), weights);
  };
  return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step);
}

}  // namespace

GradientCheck check_list_gradient(const ListFunction& f, const Tensors& x,
                                  const GradientCheckOptions& options) {
  for (const Tensor& input : x) {
    if (input.dtype() != DType::float64) {
      fail("check_gradient", "differences need float64, got {}. Cast the inputs.", input.type());
    }
  }
  Rng rng(options.seed);
  GradientCheck check;
  ListFunction function = f;
  for (int order = 1; order <= options.order && check.passed; ++order) {
    const Tensors value = function(x);
    const Tensors weights = random_like(rng, value);
    const Tensors direction = random_like(rng, x);
    const Tensors gradient = vjp(function, x, weights).derivative;
    const double reverse = dot(gradient, direction);
    // Differences cannot resolve a slope much below the rounding of the value.
    const double scale = norm(join(gradient)).item() + 1e-5 * norm(join(value)).item() + 1e-9;
    const auto error_of = [&](double other) {
      const double error = std::abs(other - reverse) / scale;
      return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
    };
    const auto compare = [&](std::string_view method, double other) {
      check.error = std::max(check.error, error_of(other));
      if (error_of(other) <= options.tolerance || !check.passed) return;
      check.passed = false;
      check.message = fmt::format("derivative of order {}: reverse mode gives {} but {} gives {}",
                                  order, reverse, method, other);
    };

    // No one step suits every scale of input, so shrink it until it agrees.
    double best = std::numeric_limits<double>::quiet_NaN();
    for (double step : {1e-4, 1e-6, 1e-8, 1e-2}) {
      if (error_of(best) <= options.tolerance) break;
      const double estimate = difference(function, x, direction, weights, step);
      if (!(error_of(estimate) > error_of(best))) best = estimate;
    }
    compare("a finite difference", best);
    if (options.order > 1) {  // forward mode differentiates the backward rules
      compare("forward mode", dot(jvp(function, x, direction).derivative, weights));
    }
    // The next order tests the derivative of this gradient.
    function = [function, weights](const Tensors& at) {
      return vjp(function, at, weights).derivative;
    };
  }
  return check;
}

}  // namespace reel
