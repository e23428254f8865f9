#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/prob/gp/kernel.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>

namespace reel::prob {
namespace {

using Kind = Kernel::Kind;

// A Matern kernel of order Twice / 2 is smooth in q = s^2, but its formula goes through sqrt(q),
// whose slope at 0 is infinite. So the formula gives only the value, and the slope in q is the
// Matern of the next lower order. This op takes q and the value, and passes the value on.
template <int Twice>
Tensor matern(const Tensor& q);

template <int Twice>
struct Matern {
  static constexpr std::string_view name = "matern";
  template <class T>
  static T value(T /*q*/, T result) {
    return result;
  }
  static Tensor left(In g, In q, In /*result*/, In y) {
    if constexpr (Twice == 1) {
      // At q = 0 this multiplies a change in q that vanishes faster than 1 / sqrt(q) grows.
      return g * where(q > 0, -0.5 * y / sqrt(q), 0);
    } else {
      return g * (matern<Twice - 2>(q) * (Twice == 5 ? -1.0 / 6 : -0.5));
    }
  }
  static Tensor right(In /*g*/, In /*q*/, In /*result*/, In /*y*/) { return {}; }
};

template <int Twice>
Tensor matern(const Tensor& q) {
  const Tensor s = sqrt(stop_gradient(q));
  Tensor value = exp(-s);
  if (Twice > 1) value = value * (Twice == 5 ? 1 + s + stop_gradient(q) * (1.0 / 3) : 1 + s);
  return elementwise<Matern<Twice>>(q, value);
}

Tensor for_each_input(std::string_view name, const Hyperparameter& setting, const Tensor& x) {
  const Tensor value = setting.value();
  if (value.rank() > 1 || (value.size() != 1 && value.size() != x.shape(1))) {
    fail("kernel", "needs one {}, or one for each of {} inputs, got {}.", name, x.shape(1),
         value.shape());
  }
  return value;
}

Tensor evaluate_custom(const Kernel& kernel, const Tensor& a, const Tensor& b, bool paired) {
  if (!kernel.function) fail("kernel", "a custom kernel needs a `function`.");
  if (!paired) {
    const Tensor result = kernel.function(a, b, kernel.own_parameters);
    if (result.shape() == Shape{a.shape(0), b.shape(0)}) return result;
    fail("kernel", "a custom kernel must give [{}, {}], got {}.", a.shape(0), b.shape(0),
         result.shape());
  }
  constexpr Index block = 64;  // it knows only whole matrices, so take the diagonals of small ones
  Tensors diagonals{zeros({0}, a.dtype())};
  for (Index row = 0; row < a.shape(0); row += block) {
    const Index end = std::min(row + block, a.shape(0));
    diagonals.push_back(linalg::diagonal(
        evaluate_custom(kernel, slice(a, 0, row, end), slice(b, 0, row, end), false)));
  }
  return concat(diagonals);
}

// One term, without its variance.
Tensor correlation(const Kernel& kernel, const Tensor& a, const Tensor& b, bool paired) {
  if (kernel.kind == Kind::custom) return evaluate_custom(kernel, a, b, paired);
  if (kernel.kind == Kind::constant) {
    return ones(paired ? Shape{a.shape(0)} : Shape{a.shape(0), b.shape(0)}, a.dtype());
  }
  const Tensor length = for_each_input("length", kernel.length, a);
  const auto distance = [&](const Tensor& left, const Tensor& right) {
    return paired ? sum(square(left - right), 1) : squared_distances(left, right);
  };
  const auto scaled_square = [&](double factor) {  // factor r^2
    const Tensor scale = std::sqrt(factor) / length;
    return distance(a * scale, b * scale);
  };
  const auto on_circle = [&](const Tensor& x) {  // where chords are 2 sin(pi (a - b) / period)
    const Tensor angle = x * (2 * std::numbers::pi / for_each_input("period", kernel.period, a));
    return concat({cos(angle) / length, sin(angle) / length}, 1);
  };
  switch (kernel.kind) {
    case Kind::matern12:
      return matern<1>(scaled_square(1));
    case Kind::matern32:
      return matern<3>(scaled_square(3));
    case Kind::matern52:
      return matern<5>(scaled_square(5));
    case Kind::periodic:
      return exp(-0.5 * distance(on_circle(a), on_circle(b)));
    case Kind::rational_quadratic:
      return exp(-kernel.mixture.value() * log1p(scaled_square(0.5) / kernel.mixture.value()));
    case Kind::linear:
      return paired ? sum(a * b / square(length), 1) : matmul(a / square(length), transpose(b));
    default:
      return exp(-scaled_square(0.5));
  }
}

Tensor evaluate(const Kernel& kernel, const Tensor& a, const Tensor& b, bool paired) {
  if (kernel.parts.empty()) return kernel.variance.value() * correlation(kernel, a, b, paired);
  Tensor total;
  for (const Kernel& part : kernel.parts) {
    const Tensor term = evaluate(part, a, b, paired);
    total = !total.defined() ? term : kernel.kind == Kind::sum ? total + term : total * term;
  }
  return total;
}

}  // namespace

Hyperparameter::Hyperparameter(double value) : Hyperparameter(scalar(value)) {
  if (!(value >= 0 && std::isfinite(value))) {
    fail("kernel", "needs positive, finite hyperparameters, got {}.", value);
  }
}

Hyperparameter::Hyperparameter(const Tensor& value) : logarithm(log(value)), role(Role::start) {}

Hyperparameter Hyperparameter::fixed(const Hyperparameter& value) {
  Hyperparameter result = value;
  result.role = Role::fixed;
  return result;
}

Tensor Hyperparameter::value() const {
  return exp(role == Role::fixed ? stop_gradient(logarithm) : logarithm);
}

Kernel Kernel::of_kind(Kind kind, Options options) {
  const auto take = [](std::string_view name, Hyperparameter given, bool wanted) {
    if (given.logarithm.defined() && !wanted) fail("kernel", "this kind has no {}.", name);
    if (!given.logarithm.defined() && wanted) given.logarithm = scalar(0);
    return given;
  };
  Kernel kernel{.kind = kind,
                .variance = take("variance", options.variance, true),
                .length = take("length", options.length, kind < Kind::constant),
                .period = take("period", options.period, kind == Kind::periodic),
                .mixture = take("mixture", options.mixture, kind == Kind::rational_quadratic)};
  for (const Hyperparameter* single : {&kernel.variance, &kernel.mixture}) {
    if (!single->logarithm.defined() || single->logarithm.size() == 1) continue;
    fail("kernel", "needs one variance or mixture, got {}.", single->logarithm.shape());
  }
  return kernel;
}

Kernel Kernel::rbf(Options options) { return of_kind(Kind::rbf, options); }
Kernel Kernel::matern12(Options options) { return of_kind(Kind::matern12, options); }
Kernel Kernel::matern32(Options options) { return of_kind(Kind::matern32, options); }
Kernel Kernel::matern52(Options options) { return of_kind(Kind::matern52, options); }
Kernel Kernel::periodic(Options options) { return of_kind(Kind::periodic, options); }
Kernel Kernel::linear(Options options) { return of_kind(Kind::linear, options); }
Kernel Kernel::constant(Options options) { return of_kind(Kind::constant, options); }
Kernel Kernel::rational_quadratic(Options options) {
  return of_kind(Kind::rational_quadratic, options);
}

Kernel Kernel::custom(KernelFunction function, Tensors parameters, Options options) {
  Kernel kernel = of_kind(Kind::custom, options);
  kernel.function = function;
  kernel.own_parameters = std::move(parameters);
  return kernel;
}

Tensor Kernel::operator()(const Tensor& a, const Tensor& b) const {
  const Tensor left = as_rows("kernel", a);
  return evaluate(*this, left, as_rows("kernel", b, left.shape(1)), false);
}

Tensor Kernel::paired(const Tensor& a, const Tensor& b) const {
  if (a.shape() != b.shape())
    fail("paired", "needs one shape, got {} and {}.", a.shape(), b.shape());
  return evaluate(*this, as_rows("kernel", a), as_rows("kernel", b), true);
}

Kernel operator+(const Kernel& left, const Kernel& right) {
  return {.kind = Kind::sum, .parts = {left, right}};
}

Kernel operator*(const Kernel& left, const Kernel& right) {
  return {.kind = Kind::product, .parts = {left, right}};
}

void for_each_term(Kernel& kernel, const std::function<void(Kernel&)>& visit) {
  if (kernel.parts.empty()) visit(kernel);
  for (Kernel& part : kernel.parts) for_each_term(part, visit);
}

}  // namespace reel::prob
