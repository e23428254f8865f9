#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/linalg/iterative.hpp>
#include <reel/linalg/matrix_op.hpp>

namespace reel::linalg {
namespace {

constexpr Index max_directions = 2000;

Map between(const Tensor& scales, const Map& times) {
  return [=](const Tensor& v) { return scales * times(scales * v); };
}

// Whether the curvature along a direction is tiny but real, and not the rounding of zero. By
// Cauchy and Schwarz, A has a positive eigenvalue of at most |A d|^2 / (d' A d).
bool is_soft(const Operator& a, const Tensor& flat, double floor) {
  const Tensor direction = flat_part(a.times, flat, floor);
  const Tensor image = a.times(direction);
  const double curvature = inner(direction, image);
  const auto recurs = [&](double factor) {
    const double again = inner(direction, a.nearby(factor * direction)) / factor;
    return std::abs(again - curvature) < 0.05 * curvature;
  };
  return curvature > 0 && length(image) <= std::sqrt(2 * floor * curvature) && recurs(0.7) &&
         recurs(1.3);
}

// Takes from `b` the part that a symmetric A cannot reach.
Tensor solve_balanced(const Balanced& a, Tensor& b, bool symmetric) {
  const double tolerance = linear_tolerance(b);
  const double floor = (symmetric ? 10 * tolerance : epsilon_of(b.dtype())) * a.norm;
  Solution found = minimise_residual(a.times, b, tolerance, floor);
  const auto is_solved = [&] { return length(found.residual) <= std::sqrt(tolerance) * length(b); };
  const auto is_flat = [&](const Tensor& direction) {
    const Tensor image = a.times(direction);
    return length(image) <= std::sqrt(tolerance) * a.norm * length(direction) &&
           inner(direction, image) <= floor * inner(direction, direction);
  };
  if (symmetric && !is_solved()) {
    // The residual should be the part of b that A cannot reach, but chasing that part loses digits.
    // Then A z = A b gives the rest, since it has a solution and all its iterates are within reach.
    Tensor beyond = found.residual;
    if (!is_flat(beyond)) beyond = b - minimise_residual(a.times, a.times(b), tolerance, floor).x;
    if (is_flat(beyond) && !is_soft(a, beyond, floor)) {
      b -= beyond;
      found = minimise_residual(a.times, b, tolerance, floor);
    }
  }
  if (is_solved()) return found.x;
  fail<NumericalError>("implicit solve",
                       "the Jacobian there is singular, too ill-conditioned for {}, or not finite.",
                       b.dtype());
}

}  // namespace

double number(const Tensor& x) { return kernels::to_doubles(x.contents().view)[0]; }
double inner(const Tensor& a, const Tensor& b) { return number(dot(a, b)); }
double length(const Tensor& x) { return std::sqrt(inner(x, x)); }

double linear_tolerance(const Tensor& like) {
  return like.dtype() == DType::float32 ? 1e-6 : 1e-12;
}

Tensor jittered(const Tensor& x, double roundings) {
  if (!is_floating(x.dtype())) return x;
  const Tensor fractions = Rng(1).uniform(x.shape(), 0, 2, x.dtype());
  return where(x == floor(x), x, x - roundings * epsilon_of(x.dtype()) * fractions * x);
}

Tensor row_sizes(const Map& times, const Tensor& like, int probes, std::uint64_t seed) {
  Rng rng(seed);
  Tensor sizes = zeros_like(like);
  for (int i = 0; i < probes; ++i) {
    // Random signs, and sizes near 1 that differ so that equal entries of a row do not cancel.
    const Tensor draw = rng.uniform(like.shape(), -0.5, 0.5, like.dtype());
    sizes = maximum(sizes, abs(times(draw + 0.75 * sign(draw))));
  }
  return sizes;
}

double spread(const Tensor& sizes) {
  return number(max(sizes)) / number(min(where(sizes > 0, sizes, INFINITY)));
}

Balanced::Balanced(const Operator& a, const Tensor& like) : Operator(a), scales(ones_like(like)) {
  const double most_spread = like.dtype() == DType::float32 ? 30 : 1000;
  Tensor sizes = row_sizes(a.times, like);
  if (spread(sizes) > most_spread) {
    // Each pass halves the logarithm of the spread.
    Tensor trial = scales;
    Tensor rows = sizes;
    for (int pass = 0; pass < 12 && spread(rows) > 10; ++pass) {
      trial /= sqrt(where(rows > 0, rows, 1));
      rows = row_sizes(between(trial, a.times), like, 4, pass + 1);
    }
    const Map difference = [&](const Tensor& v) { return a.nearby(v) - a.times(v); };
    const Tensor is_real =
        (rows > 0) & !(row_sizes(between(trial, difference), like) > 0.25 * rows);
    trial = where(is_real, trial, min(where(rows > 0, trial, INFINITY)));
    is_scaled = spread(trial) > most_spread;
    if (is_scaled) {
      scales = trial;
      times = between(scales, a.times);
      nearby = between(scales, a.nearby);
      sizes = row_sizes(times, like);
    }
  }
  norm = length(sizes) / std::sqrt(static_cast<double>(like.size())) / 1.25;
}

// GMRES in its simplest form (Jiranek and Rozloznik 2010): keep directions p whose images A p are
// orthonormal, and remove each image's share from the residual.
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

// Twice, since the first pass leaves rounding in proportion to what it removed.
Tensor flat_part(const Map& times, const Tensor& direction, double floor) {
  Tensor part = direction / length(direction);
  for (int pass = 0; pass < 2; ++pass) {
    part -= minimise_residual(times, times(part), std::sqrt(linear_tolerance(part)), floor).x;
  }
  return part / length(part);
}

Tensor solve_by_products(const Operator& a, const Tensor& b, bool symmetric) {
  const Balanced balanced(a, b);
  Tensor target = balanced.scales * b;
  Tensor x = solve_balanced(balanced, target, symmetric);

  // Scaling b may hide some of its numbers beside others, so each row is judged by its own terms.
  for (int pass = 0; balanced.is_scaled && pass < 8; ++pass) {
    const Map terms = [&](const Tensor& v) { return balanced.times(x * v); };
    const Tensor error = target - balanced.times(x);
    const Tensor allowed = 100 * linear_tolerance(b) * (abs(target) + row_sizes(terms, b));
    const Tensor left = where(abs(error) > allowed, error, 0);
    const double size = number(max(abs(left)));
    if (size == 0) break;
    Tensor reached = left / size;
    x += size * solve_balanced(balanced, reached, symmetric);
    target -= left - size * reached;
  }
  return balanced.scales * x;
}

}  // namespace reel::linalg
