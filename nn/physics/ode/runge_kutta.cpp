#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>

namespace reel::nn {
namespace {

constexpr Index max_implicit_size = 1024;  // the Jacobian is dense, and costs a sweep per row

// sum_j weights_j k_j; undefined if every weight is 0.
Tensor combine(const Tableau::Row& weights, const Tensors& k) {
  Tensor total;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    if (weights[j] == 0) continue;
    const Tensor term = weights[j] == 1 ? k[j] : weights[j] * k[j];
    total = total.defined() ? total + term : term;
  }
  return total;
}

// What the stages of a Rosenbrock step share.
struct Linearisation {
  Linearisation(double gamma, const VectorField& f, const Tensor& t, const Tensor& h,
                const Tensor& y) {
    const Index size = y.size();
    if (size > max_implicit_size) {
      fail("Rosenbrock step", "takes a state of at most {} numbers, got {}.", max_implicit_size,
           y.shape());
    }
    const auto at = [&](const Tensors& point) { return flatten(f(point[0], point[1])); };
    const Tensor slopes = jacobian(at, Tensors{t, y});  // [size, 1 + size]
    time_slope = reshape(select(slopes, 1, 0), y.shape());
    inverse = linalg::inverse(eye(size, y.dtype()) / gamma - h * slice(slopes, 1, 1, to_end));
  }

  Tensor time_slope;
  Tensor inverse;  // of I / gamma - h J
};

// Calls visit(y) after each step.
void march(const VectorField& field, Tensor y, double start, double end, Index steps,
           const Tableau& method, const std::function<void(const Tensor&)>& visit) {
  check_tableau(method);
  if (steps < 1 || !std::isfinite(end - start) || !is_floating(y.dtype())) {
    fail("integrate", "needs floats, finite times and at least one step, got {}, {} to {} and {}.",
         y.type(), start, end, steps);
  }
  const VectorField f = [&](const Tensor& t, const Tensor& at) {
    return as_slope_of(at, field(t, at));
  };
  const double length = (end - start) / static_cast<double>(steps);
  const Tensor h = scalar(length, y.dtype());
  for (Index step = 0; step < steps; ++step) {
    const Tensor t = scalar(start + static_cast<double>(step) * length, y.dtype());
    y = advance(y, h, method.b, stages(method, f, t, h, y, f(t, y)));
    visit(y);
  }
}

}  // namespace

Tensor advance(const Tensor& y, const Tensor& h, const Tableau::Row& weights, const Tensors& k) {
  const Tensor direction = combine(weights, k);
  return direction.defined() ? y + h * direction : y;
}

Tensors stages(const Tableau& method, const VectorField& f, const Tensor& t, const Tensor& h,
               const Tensor& y, const Tensor& slope) {
  std::optional<Linearisation> linear;
  if (method.is_implicit()) linear.emplace(method.gamma, f, t, h, y);
  Tensors k;
  for (std::size_t i = 0; i < method.b.size(); ++i) {
    Tensor next = i == 0 ? slope : f(t + method.c[i] * h, advance(y, h, method.a[i], k));
    if (linear) {
      if (const Tensor coupled = combine(method.coupling[i], k); coupled.defined()) next += coupled;
      if (method.drift[i] != 0) next += method.drift[i] * h * linear->time_slope;
      next = reshape(matmul(linear->inverse, flatten(next)), y.shape());
    }
    k.push_back(next);
  }
  return k;
}

Tensor as_slope_of(const Tensor& y, const Tensor& slope) {
  if (slope.shape() != y.shape()) {
    fail("ODE", "f must return the shape of the state, {}, but returned {}.", y.shape(),
         slope.shape());
  }
  return cast(slope, y.dtype());
}

Tensor integrate(const VectorField& f, const Tensor& y0, double start, double end, Index steps,
                 const Tableau& method) {
  Tensor last;
  march(f, y0, start, end, steps, method, [&](const Tensor& y) { last = y; });
  return last;
}

Tensor trajectory(const VectorField& f, const Tensor& y0, double start, double end, Index steps,
                  const Tableau& method) {
  Tensors states{y0};
  march(f, y0, start, end, steps, method, [&](const Tensor& y) { states.push_back(y); });
  return stack(states);
}

}  // namespace reel::nn
