#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/newton.hpp>
#include <utility>

namespace reel::linalg {
namespace {

constexpr int max_halvings = 60;

double tolerance_for(const Tensor& x, NewtonOptions options) {
  const double usual = x.dtype() == DType::float32 ? 1e-5 : 1e-10;
  return options.tolerance > 0 ? options.tolerance : usual;
}

// Each unknown is judged by its own size, since they may be in different units.
class Sizes {
 public:
  void note(const Tensor& x) {
    largest_ = largest_.defined() ? maximum(largest_, abs(x)) : abs(x);
    sizes_ = maximum(abs(x), 1e-3 * largest_);  // even if it ends near zero
  }
  double change(const Tensor& step) const {
    return number(max(where(step == 0, 0, abs(step) / maximum(sizes_, abs(step)))));
  }
  const Tensor& each() const { return sizes_; }

 private:
  Tensor largest_, sizes_;
};

[[noreturn]] void fail_unfinished(std::string_view name, NewtonOptions options, const Tensor& x) {
  fail<NumericalError>(name, "did not converge in {} iterations; it reached {}.",
                       options.max_iterations, x);
}

// The loop of both searches. `propose(x)` gives a step, and `improves(x)` judges where it leads.
template <class Propose, class Improves>
Tensor newton(std::string_view name, Tensor x, NewtonOptions options, Sizes& sizes,
              const Propose& propose, const Improves& improves) {
  const double tolerance = tolerance_for(x, options);
  const auto shortened = [&](Tensor step, int halvings) -> Tensor {
    for (; halvings > 0; --halvings, step = step / 2) {
      if (improves(x + step)) return step;
    }
    return {};
  };
  double least_change = INFINITY;
  double least_length = INFINITY;
  for (Index iteration = 0; iteration < options.max_iterations; ++iteration) {
    sizes.note(x);
    const Tensor step = propose(x);
    if (!std::isfinite(length(step))) {
      fail<NumericalError>(name, "the function or its slope is not finite at {}.", x);
    }
    const double change = sizes.change(step);
    if (change <= tolerance) return x + step;

    // Once only small unknowns move, their steps may be rounding, or rounding in the large ones may
    // hide their progress. So the search goes on for as long as the steps shrink.
    const bool is_close = length(step) <= tolerance * length(sizes.each());
    const Tensor taken = shortened(step, is_close ? 10 : max_halvings);
    if (!is_close && !taken.defined()) {
      fail<NumericalError>(name, "no step improves on {}. Try another start or tolerance.", x);
    }
    if (is_close) {
      const bool is_last = iteration + 1 == options.max_iterations;
      const bool shrinks = change < 0.9 * least_change || length(step) < 0.9 * least_length;
      if (is_last || !shrinks) return x + step;
      least_change = std::min(least_change, change);
      least_length = std::min(least_length, length(step));
    }
    x = x + (taken.defined() ? taken : step);
  }
  fail_unfinished(name, options, x);
}

struct Descent {
  Tensor step;  // to the minimum along the directions that are clearly curved
  Tensor flat;  // the next direction, if it is not; in balanced units
};

double flat_curvature(const Balanced& hessian) {
  return 100 * epsilon_of(hessian.scales.dtype()) * hessian.norm;
}

// Solves H d = -g by conjugate gradients, until the residual has fallen by `tolerance`. It stops
// where the curvature is not positive, so d points downhill (Nocedal and Wright, algorithm 7.1).
Descent downhill(const Balanced& hessian, const Tensor& gradient, double tolerance) {
  const double size = number(max(abs(hessian.scales * gradient)));  // so that squares stay in range
  const Tensor units = size * hessian.scales;
  Tensor step = zeros_like(gradient);
  if (size == 0) return {step};
  Tensor residual = -hessian.scales * gradient / size;
  Tensor direction = residual;
  double squares = inner(residual, residual);
  const double goal = tolerance * tolerance * squares;
  const double flat = flat_curvature(hessian);
  for (Index i = 0; i < 2 * gradient.size() + 10 && squares > goal; ++i) {
    const Tensor image = hessian.times(direction);
    const double curvature = inner(direction, image);
    const double least = flat * inner(direction, direction);
    if (curvature < -least) return {units * (step - squares / curvature * direction)};
    if (!(curvature > least)) {
      if (i == 0) step = direction / (hessian.norm > 0 ? hessian.norm : 1);
      return {units * step, direction};
    }
    step = step + squares / curvature * direction;
    residual = residual - squares / curvature * image;
    const double before = std::exchange(squares, inner(residual, residual));
    direction = residual + squares / before * direction;
  }
  return {units * step};
}

// The search cannot tell a very soft direction from a free one, and rounding in the stiff ones can
// hide its slope. So its answer is tested, with steps that are taken only if they prove to be real.
struct Verification {
  const Map& energy;
  const Map& gradient;
  const Sizes& sizes;
  double tolerance;

  // The step, or a part of it, if the energy falls by more than its rounding. Or, since a large
  // energy hides small gains, if the slope falls and does so smoothly, within `bend`.
  Tensor proven(const Tensor& x, Tensor step, double bend) const {
    const double epsilon = epsilon_of(x.dtype());
    step = where(abs(step) > 16 * epsilon * abs(x), step, 0);
    if (!(sizes.change(step) > tolerance)) return {};
    const auto slope = [&](double part) { return inner(gradient(x + part * step), step); };
    const double first = slope(0);
    if (!(first < 0) || std::isinf(first)) return {};
    const double value = number(energy(x));
    const double rounding =
        100 * epsilon * std::abs(value) + 8 * std::abs(number(energy(jittered(x, 2))) - value);
    const double last = slope(1);
    if (std::abs(last) < -0.6 * first &&
        std::abs(first - 2 * slope(0.5) + last) < bend * (last - first) &&
        number(energy(x + step)) <= value + rounding) {
      return step;
    }
    for (double part = 1; part > 1e-30 && -first * part > rounding; part /= 4) {
      if (number(energy(x + part * step)) < value - rounding) return part * step;
    }
    return {};
  }

  // Undefined if x is the minimum.
  Tensor better_than(const Tensor& x, const Operator& hessian) const {
    const double tight = x.dtype() == DType::float32 ? 1e-6 : 1e-8;
    const Balanced balanced(hessian, x);
    const auto [step, flat] = downhill(balanced, gradient(x), tight);
    if (flat.defined()) {
      const Tensor direction = flat_part(balanced.times, flat, flat_curvature(balanced));
      const Tensor along = balanced.scales * direction;
      const double curvature = std::abs(inner(direction, balanced.times(direction)));
      const double reach = -inner(gradient(x + step), along) /
                           (curvature > 0 ? curvature : flat_curvature(balanced));
      const Tensor further = proven(x + step, reach * along, 0.02);  // strict, or free ones drift
      if (further.defined() && sizes.change(further) > tolerance) return x + step + further;
    }
    const Tensor taken = proven(x, step, 0.3);
    return taken.defined() && sizes.change(taken) > tolerance ? x + taken : Tensor{};
  }
};

}  // namespace

Tensor newton_root(const Map& residual, const Linearisation& jacobian, Tensor x,
                   NewtonOptions options) {
  Sizes sizes;
  Tensor weights;
  double size = 0;
  const auto propose = [&](const Tensor& at) {
    // Equations in very different units are each measured against their own terms.
    const Map times = jacobian(at).times;
    const Tensor terms = row_sizes([&](const Tensor& v) { return times(sizes.each() * v); }, at);
    const bool are_alike = !(spread(terms) * std::sqrt(linear_tolerance(at)) > 1);
    weights = are_alike ? ones_like(at) : 1 / where(terms > 0, terms, max(terms));
    Tensor value = weights * residual(at);
    size = length(value);
    if (!std::isfinite(size)) return value;
    const Map weighted = [&](const Tensor& v) { return weights * times(v); };
    const Solution step = minimise_residual(weighted, -value, linear_tolerance(at), 0);
    if (length(step.residual) <= size / 2) return step.x;
    fail<NumericalError>("find_root", "the Jacobian is singular at {}. Try another start.", at);
  };
  const auto improves = [&](const Tensor& at) { return length(weights * residual(at)) < size; };
  return newton("find_root", std::move(x), options, sizes, propose, improves);
}

Tensor newton_minimum(const Map& energy, const Map& gradient, const Linearisation& hessian,
                      Tensor x, NewtonOptions options) {
  const double epsilon = epsilon_of(x.dtype());
  double value = 0;
  double steepness = 0;
  Tensor scales;
  const auto propose = [&](const Tensor& at) {
    const Tensor slope = gradient(at);
    const Balanced curvature(hessian(at), at);
    scales = curvature.scales;
    value = number(energy(at));
    steepness = length(scales * slope);
    if (!std::isfinite(value + steepness + curvature.norm)) return slope * NAN;
    const bool is_rounding = steepness <= epsilon * curvature.norm * length(at / scales);
    return is_rounding ? zeros_like(at) : downhill(curvature, slope, 1e-4).step;
  };
  // Near the minimum the energy changes by less than its rounding, but the gradient still falls.
  const auto improves = [&](const Tensor& at) {
    const double rise = number(energy(at)) - value;
    return rise < 0 || (rise <= std::sqrt(epsilon) * std::abs(value) &&
                        length(scales * gradient(at)) < steepness);
  };
  Sizes sizes;
  x = newton("find_minimum", std::move(x), options, sizes, propose, improves);

  const Verification verification{energy, gradient, sizes, tolerance_for(x, options)};
  for (Index iteration = 0; iteration < options.max_iterations; ++iteration) {
    sizes.note(x);
    Tensor better = verification.better_than(x, hessian(x));
    if (!better.defined()) return x;
    x = std::move(better);
  }
  fail_unfinished("find_minimum", options, x);
}

}  // namespace reel::linalg
