// Two ops that use only what docs/tour/06-op.md teaches, each in one place and under 20 lines.
#include <algorithm>
#include <cmath>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

// The Gudermannian function: y = atan(sinh x), so dy = cos y dx.
struct Gudermannian {
  static constexpr std::string_view name = "gudermannian";
  static double value(double x) { return std::atan(std::sinh(x)); }
  static Tensor slope(const Tensor& /*x*/, const Tensor& y) { return cos(y); }
};
Tensor gudermannian(const Tensor& x) { return elementwise<Gudermannian>(x); }

// y = x / |x| for each row, so dy = (dx - y <y, dx>) / |x|, where |x| = <x, y>.
struct Direction final : Op {
  std::string_view name() const override { return "direction"; }
  Types shape_rule(const Tensors& inputs) const override {
    if (inputs[0].rank() != 2 || inputs[0].shape(1) != 3) fail(name(), "needs shape [rows, 3].");
    return {inputs[0].type()};
  }
  void run(Views inputs, Views outputs) const override {
    for (Index i = 0; i < inputs[0].shape.elements(); ++i) {
      const double* row = inputs[0].as<double>() + i / 3 * 3;
      outputs[0].as<double>()[i] = row[i % 3] / std::hypot(row[0], row[1], row[2]);
    }
  }
  Tensors backward(const Backward& step) const override {
    const auto along = [&](In v) { return unsqueeze(sum(v * step.output(), 1), 1); };
    return {(step.gradient() - step.output() * along(step.gradient())) / along(step.inputs[0])};
  }
  Splits splits(const Types&, const Types&) const override { return {Split{{0}, {0}}}; }
};
Tensor direction(const Tensor& x) { return call_one(the_op<Direction>(), cast(x, DType::float64)); }

Tensor own(const Tensor& x) { return gudermannian(direction(x)); }
Tensor composite(const Tensor& x) { return atan(sinh(x / norm(x, 1, Keep::axes))); }

// A third derivative, as in the training of a physics-informed network.
template <Tensor (*Function)(const Tensor&)>
Tensor curvature_gradient(const Tensor& weights, const Tensor& points) {
  const auto loss = [&](const Tensor& w) {
    Tape tape;
    const Tensor t = tape.watch(points);
    const Tensor u = Function(t * w + cos(w));
    return mean(square(derivative(derivative(u, t), t)));
  };
  return grad(loss, weights);
}

int count_steps(const compiler::Graph& graph, std::string_view name) {
  int count = 0;
  for (const compiler::Step& step : graph.steps) {
    const auto* merged = step.as<compiler::MergedOp>();
    count +=
        merged && merged->body() ? count_steps(*merged->body(), name) : step.op->name() == name;
  }
  return count;
}

}  // namespace

TEST_CASE("ops written from the tour have right values and nested derivatives") {
  const Tensor x = Rng(1).normal({5, 3});
  CHECK(close(own(x), composite(x)));
  CHECK(check_op([](const Tensors& at) { return Tensors{own(at[0])}; }, {x}));
  CHECK(close(grad(grad(grad(gudermannian)))(scalar(0)), -1));  // x - x^3 / 6 + ...
  CHECK(fails_with([] { direction(ones({3})); }, {"direction", "[rows, 3]"}));
}

TEST_CASE("ops written from the tour are compiled and tiled under a third derivative") {
  const Tensor weights = tensor({0.3, -0.8, 1.1});
  const Tensor points = Rng(2).normal({10007, 1});  // a prime, so the last block is short
  compiler::Graph tiled;
  const auto keep = [&](std::string_view /*pass*/, const compiler::Graph& graph) { tiled = graph; };
  const Tensor fast = compile(curvature_gradient<own>, {.on_pass = keep})(weights, points);
  CHECK(close(fast, curvature_gradient<own>(weights, points), 1e-10));
  CHECK(close(fast, curvature_gradient<composite>(weights, points), 1e-10));

  compiler::Graph outside = tiled;
  std::erase_if(outside.steps, [](const auto& step) { return step.op->name() == "tiled"; });
  for (std::string_view name : {"direction", "gudermannian"}) {
    CHECK(count_steps(tiled, name) > 0);
    CHECK(count_steps(outside, name) == 0);
  }
}

}  // namespace reel::testing
