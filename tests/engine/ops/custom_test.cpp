// Ops that users define.
#include <cmath>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

struct Cube {
  static constexpr std::string_view name = "cube";
  static double value(double x) { return x * x * x; }
  static Tensor slope(In x, In /*y*/) { return 3 * square(x); }
};

struct WrongCube : Cube {
  static Tensor slope(In x, In /*y*/) { return 3 * x * stop_gradient(x); }
};

// (x) -> (sin x, cos x).
struct SinCos final : Op {
  std::string_view name() const override { return "sin_cos"; }
  Types shape_rule(const Tensors& x) const override { return {x[0].type(), x[0].type()}; }
  void run(Views inputs, Views outputs) const override {
    for (Index i = 0; i < inputs[0].shape.elements(); ++i) {
      outputs[0].as<double>()[i] = std::sin(inputs[0].as<double>()[i]);
      outputs[1].as<double>()[i] = std::cos(inputs[0].as<double>()[i]);
    }
  }
  Tensors backward(const Backward& step) const override {
    Tensor total = zeros_like(step.inputs[0]);
    if (step.gradients[0].defined()) total += step.gradients[0] * step.outputs[1];
    if (step.gradients[1].defined()) total -= step.gradients[1] * step.outputs[0];
    return {total};
  }
};

Tensor cube_with_rule(const Tensor& x, const BackwardRule& rule) {
  return custom_gradient("cube", {x}, {x * x * x}, rule)[0];
}

}  // namespace

TEST_CASE("an element-wise op needs only a value and a slope") {
  CHECK(check_op([](const Tensors& x) { return Tensors{elementwise<Cube>(x[0])}; },
                 {Rng(1).normal({3, 4})}));
}

TEST_CASE("an op may have several outputs, of which some are unused") {
  const Tensors x{Rng(1).normal({5})};
  const auto both = [](const Tensors& at) { return call(the_op<SinCos>(), at); };
  CHECK(check_op(both, x, {.float32 = false}));
  CHECK(check_op([&](const Tensors& at) { return Tensors{both(at)[1]}; }, x, {.float32 = false}));
}

TEST_CASE("check_gradient finds a rule that is right only to first order") {
  const auto wrong = [](In x) { return elementwise<WrongCube>(x); };
  CHECK(check_gradient(wrong, scalar(2), {.order = 1}).passed);
  CHECK(check_gradient(wrong, scalar(2)).message.find("order 2") != std::string::npos);
}

TEST_CASE("a custom gradient nests if it is written with tensor ops, and throws if not") {
  const auto nesting = [](In x) {
    return cube_with_rule(x, [](const Backward& step) {
      return Tensors{step.gradient() * 3 * square(step.inputs[0])};
    });
  };
  CHECK(close(grad(grad(nesting))(scalar(2)), 12));

  const auto raw = [](In x) {
    return cube_with_rule(x, [](const Backward& step) {
      return Tensors{scalar(step.gradient().item() * 3 * std::pow(step.inputs[0].item(), 2))};
    });
  };
  CHECK(close(grad(raw, scalar(2)), 12));
  CHECK(fails_with([&] { grad(grad(raw))(scalar(2)); }, {"cube", "first-order"}));
}

TEST_CASE("a rule that returns the wrong number or shape of gradients is named") {
  const auto none = [](In x) {
    return cube_with_rule(x, [](const Backward&) { return Tensors{}; });
  };
  CHECK(fails_with([&] { grad(none, scalar(2)); }, {"cube", "one per input"}));
  const auto misshapen = [](In x) {
    return sum(cube_with_rule(x, [](const Backward&) { return Tensors{ones({3})}; }));
  };
  CHECK(fails_with([&] { grad(misshapen, ones({2})); }, {"cube", "[3]", "[2]"}));
}

}  // namespace reel::testing
