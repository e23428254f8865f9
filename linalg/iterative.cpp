#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/iterative.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <utility>

namespace reel::linalg {
namespace {

constexpr Index max_directions = 2000;
constexpr int max_halvings = 60;

// Not `item`, which would mark the backward rule that called this kernel as first-order.
double number(const Tensor& x) { return kernels::to_doubles(x.contents().view)[0]; }
double inner(const Tensor& a, const Tensor& b) { return number(dot(a, b)); }
double length(const Tensor& x) { return std::sqrt(inner(x, x)); }

// A lower bound on the norm of A that is seldom far off.
double rough_norm(const Map& times, const Tensor& like) {
  const Tensor probe = cos(square(arange(like.size(), like.dtype())));
  return length(times(probe)) / length(probe);
}

struct Solution {
  Tensor x, residual;
};

// GMRES in its simplest form (Jiranek and Rozloznik 2010): keep directions p whose images A p are
// orthonormal, and remove each image's share from the residual. Stops when the residual is small,
// or when A has no more to offer.
Solution minimise_residual(const Map& times, const Tensor& b, double tolerance, double floor) {
  Solution best{zeros_like(b), b};
  Tensors directions;
  Tensors images;
  const double goal = tolerance * length(b);
  for (double before = INFINITY; std::ssize(images) < std::min(b.size(), max_directions);) {
    const double left = length(best.residual);
    if (!(left > goal)) break;
    Tensor image = times(best.residual / left);
    if (!(length(image) > floor)) break;
    Tensor direction = best.residual / left;
    if (left > 0.9 * before) {  // a residual that has hardly changed is no new direction
      direction = images.back();
      image = times(direction);
    }
    for (std::size_t i = 0; i < images.size(); ++i) {
      const double share = inner(images[i], image);
      image = image - share * images[i];
      direction = direction - share * directions[i];
    }
    const double size = length(image);
    if (!(size > floor)) break;
    images.push_back(image / size);
    directions.push_back(direction / size);
    const double step = inner(images.back(), best.residual);
    best = {best.x + step * directions.back(), best.residual - step * images.back()};
    before = left;
  }
  return best;
}

double linear_tolerance(const Tensor& x) { return x.dtype() == DType::float32 ? 1e-6 : 1e-12; }

// Approximately solves H d = -g by conjugate gradients. It stops where the curvature is not
// positive, so d always points downhill (Nocedal and Wright, algorithm 7.1).
Tensor downhill(const Map& hessian, const Tensor& gradient, double hessian_norm) {
  Tensor step = zeros_like(gradient);
  Tensor residual = -gradient;
  Tensor direction = residual;
  double squares = inner(residual, residual);
  const double goal = 1e-8 * squares;
  const double flat = 100 * epsilon_of(gradient.dtype()) * hessian_norm;
  for (Index i = 0; i < 2 * gradient.size() + 10 && squares > goal; ++i) {
    const Tensor image = hessian(direction);
    const double curvature = inner(direction, image);
    const double least = flat * inner(direction, direction);
    if (curvature < -least) return step - squares / curvature * direction;
    if (!(curvature > least)) {
      return i > 0 ? step : direction / (hessian_norm > 0 ? hessian_norm : 1);
    }
    step = step + squares / curvature * direction;
    residual = residual - squares / curvature * image;
    const double before = std::exchange(squares, inner(residual, residual));
    direction = residual + squares / before * direction;
  }
  return step;
}

// The loop of both searches. `propose(x)` gives a step, and `improves(x)` judges where it leads.
template <class Propose, class Improves>
Tensor newton(std::string_view name, Tensor x, NewtonOptions options, const Propose& propose,
              const Improves& improves) {
  const double usual = x.dtype() == DType::float32 ? 1e-5 : 1e-10;
  const double tolerance = options.tolerance > 0 ? options.tolerance : usual;
  const auto shortened = [&](Tensor step, int halvings) -> Tensor {
    for (; halvings > 0; --halvings, step = step / 2) {
      if (improves(x + step)) return step;
    }
    return {};
  };
  Tensor scales = zeros_like(x);  // of each unknown, even if it ends near zero
  double least_change = INFINITY;
  double least_length = INFINITY;
  for (Index iteration = 0; iteration < options.max_iterations; ++iteration) {
    const Tensor step = propose(x);
    if (!std::isfinite(length(step))) {
      fail<NumericalError>(name, "the function or its slope is not finite at {}.", x);
    }
    // Each unknown is judged by its own size, since they may be in different units.
    scales = maximum(scales, abs(x));
    const Tensor sizes = maximum(abs(x), 1e-3 * scales);
    const double change = number(max(where(step == 0, 0, abs(step) / maximum(sizes, abs(step)))));
    if (change <= tolerance) return x + step;

    // Once only small unknowns move, their steps may be rounding, or rounding in the large ones may
    // hide their progress. So the search goes on for as long as the steps shrink.
    const bool is_close = length(step) <= tolerance * length(sizes);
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
  fail<NumericalError>(name, "did not converge in {} iterations; it reached {}.",
                       options.max_iterations, x);
}

}  // namespace

Tensor solve_by_products(const Map& times, const Tensor& b, bool symmetric) {
  const double tolerance = linear_tolerance(b);
  const double norm = rough_norm(times, b);
  const double floor = (symmetric ? 10 * tolerance : epsilon_of(b.dtype())) * norm;
  Tensor target = b;
  Solution found = minimise_residual(times, target, tolerance, floor);
  const auto is_solved = [&] {
    return length(found.residual) <= std::sqrt(tolerance) * length(target);
  };
  const auto is_flat = [&](const Tensor& direction) {
    return length(times(direction)) <= std::sqrt(tolerance) * norm * length(direction);
  };
  if (symmetric && !is_solved()) {
    // The residual should be the part of b that A cannot reach, but chasing that part loses digits.
    // Then A z = A b gives the rest, since it has a solution and all its iterates are within reach.
    Tensor beyond = found.residual;
    if (!is_flat(beyond)) beyond = b - minimise_residual(times, times(b), tolerance, floor).x;
    if (is_flat(beyond)) {
      target = b - beyond;
      found = minimise_residual(times, target, tolerance, floor);
    }
  }
  if (is_solved()) return found.x;
  fail<NumericalError>("implicit solve", "the Jacobian is singular or not finite there.");
}

Tensor newton_root(const Map& residual, const Linearised& jacobian, Tensor x,
                   NewtonOptions options) {
  double size = 0;
  const auto propose = [&](const Tensor& at) {
    Tensor value = residual(at);
    size = length(value);
    if (!std::isfinite(size)) return value;
    const Map times = [&](const Tensor& direction) { return jacobian(at, direction); };
    const Solution step = minimise_residual(times, -value, linear_tolerance(at), 0);
    if (length(step.residual) <= size / 2) return step.x;
    fail<NumericalError>("find_root", "the Jacobian is singular at {}. Try another start.", at);
  };
  const auto improves = [&](const Tensor& at) { return length(residual(at)) < size; };
  return newton("find_root", std::move(x), options, propose, improves);
}

Tensor newton_minimum(const Map& energy, const Map& gradient, const Linearised& hessian, Tensor x,
                      NewtonOptions options) {
  const double epsilon = epsilon_of(x.dtype());
  double value = 0;
  double steepness = 0;
  const auto propose = [&](const Tensor& at) {
    const Tensor slope = gradient(at);
    const Map times = [&](const Tensor& direction) { return hessian(at, direction); };
    const double norm = rough_norm(times, at);
    value = number(energy(at));
    steepness = length(slope);
    if (!std::isfinite(value + steepness + norm)) return slope * NAN;
    if (steepness <= epsilon * norm * length(at)) return zeros_like(at);  // all rounding
    return downhill(times, slope, norm);
  };
  // Near the minimum the energy changes by less than its rounding, but the gradient still falls.
  const auto improves = [&](const Tensor& at) {
    const double rise = number(energy(at)) - value;
    return rise < 0 ||
           (rise <= std::sqrt(epsilon) * std::abs(value) && length(gradient(at)) < steepness);
  };
  return newton("find_minimum", std::move(x), options, propose, improves);
}

}  // namespace reel::linalg
