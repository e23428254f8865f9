// Chapter 6 of the tour: docs/tour/06-op.md.
#include <cmath>
#include <reel/apps/tour/show.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

// y = log cosh x = |x| + log((1 + exp(-2 |x|)) / 2), so dy = tanh x dx.
struct LogCosh {
  static constexpr std::string_view name = "log_cosh";
  static double value(double x) {
    return std::abs(x) + std::log1p(std::expm1(-2 * std::abs(x)) / 2);
  }
  static Tensor slope(const Tensor& x, const Tensor& /*y*/) { return tanh(x); }
};
Tensor log_cosh(const Tensor& x) { return elementwise<LogCosh>(x); }

void elementwise_op() {
  show("composite", log(cosh(tensor({0, 1, 1000}))));
  show("our op", log_cosh(tensor({0, 1, 1000})));
  show("third derivative at 1", grad(grad(grad(log_cosh)))(scalar(1)));
  show("check", check_gradient(log_cosh, tensor({-2, 0.3, 1})).passed);
}

// y[t] = x[t] + y[t - 1] / 2 along each row. Its transpose is the same echo, backwards in time.
struct Echo final : Op {
  std::string_view name() const override { return "echo"; }
  Types shape_rule(const Tensors& inputs) const override {
    if (inputs[0].rank() != 2) fail(name(), "needs [rows, times], got {}.", inputs[0].shape());
    return {inputs[0].type()};
  }
  void run(Views inputs, Views outputs) const override {
    const Shape& shape = inputs[0].shape;
    double* y = outputs[0].as<double>();
    for (Index i = 0; i < shape.elements(); ++i)
      y[i] = inputs[0].as<double>()[i] + (i % shape[1] > 0 ? y[i - 1] / 2 : 0);
  }
  Tensors backward(const Backward& step) const override {
    return {flip(call_one(the_op<Echo>(), flip(step.gradient(), 1)), 1)};
  }
  Splits splits(const Types&, const Types&) const override { return {Split{{0}, {0}}}; }
};
Tensor echo(const Tensor& x) { return call_one(the_op<Echo>(), cast(x, DType::float64)); }

void general_op() {
  show("echo", echo(matrix({{8, 0, 0, 1}})));
  show("check", check_gradient(echo, Rng(1).normal({2, 5})).passed);
}

Tensor loss(const Tensor& w, const Tensor& x) { return sum(log_cosh(echo(matmul(x, w)))); }
Tensor loss_gradient(const Tensor& w, const Tensor& x) { return grad(loss, w, x); }

void compiled() {
  const Tensor w = Rng(1).normal({4, 8});
  const Tensor x = Rng(2).normal({20000, 4});
  const auto print_tiled = [](std::string_view pass, const compiler::Graph& graph) {
    if (pass == "tile") std::cout << to_string(graph);
  };
  const auto fast = compile(loss_gradient, {.on_pass = print_tiled});
  show("agrees with eager", max(abs(fast(w, x) / loss_gradient(w, x) - 1)).item() < 1e-9);
}

// y exp y = x, so (1 + y) exp y dy = dx.
struct LambertW {
  static constexpr std::string_view name = "lambert_w";
  static double value(double x) {
    double y = std::log1p(x);
    for (int i = 0; i < 20; ++i) y -= (y - x * std::exp(-y)) / (1 + y);
    return y;
  }
  static Tensor slope(const Tensor& /*x*/, const Tensor& y) { return exp(-y) / (1 + y); }
};

void implicit_op() {
  const auto lambert_w = [](const Tensor& x) { return elementwise<LambertW>(x); };
  show("W(1)", lambert_w(scalar(1)));
  show("check", check_gradient(lambert_w, tensor({0.5, 1, 10})).passed);
}

// y = sqrt(a^2 + b^2), so dy = (a da + b db) / y.
struct Hypot {
  static constexpr std::string_view name = "hypot";
  static double value(double a, double b) { return std::hypot(a, b); }
  static Tensor left(In g, In a, In /*b*/, In y) { return g * (a / y); }
  static Tensor right(In g, In /*a*/, In b, In y) { return g * (b / y); }
};

void two_inputs() {
  const auto total = [](const Tensors& ab) { return sum(elementwise<Hypot>(ab[0], ab[1])); };
  const Tensors gradients = grad(total, Tensors{tensor({4, 0}), scalar(3)});
  show("for a", gradients[0]);
  show("for b", gradients[1]);
}

struct RawSlope : LogCosh {
  static Tensor slope(const Tensor& x, const Tensor& /*y*/) { return scalar(std::tanh(x.item())); }
};

void raw_rule() {
  const auto f = [](const Tensor& x) { return elementwise<RawSlope>(x); };
  show("first derivative", grad(f)(scalar(1)));
  show_error([&] { return grad(grad(f))(scalar(1)); });
}

}  // namespace

int main() {
  section("An element-wise op", elementwise_op);
  section("Any other op", general_op);
  section("Compiled and tiled", compiled);
  section("Exercise 1", implicit_op);
  section("Exercise 2", two_inputs);
  section("Exercise 3", raw_rule);
}
