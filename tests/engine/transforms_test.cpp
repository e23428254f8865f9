#include <cmath>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

struct Model {
  Tensor weight;
  std::vector<Tensor> shifts;
  Frozen scale;
  std::optional<Tensor> absent;
  int power = 2;
};

Tensor output(const Model& model) {
  return model.scale * pow(model.weight, model.power) + model.shifts[0] * model.shifts[1];
}

Tensor rosenbrock(const Tensor& point) {
  const Tensor x = select(point, 0, 0);
  return square(1 - x) + 100 * square(select(point, 0, 1) - square(x));
}

}  // namespace

TEST_CASE("a gradient has the type of its tree, with zeros for frozen leaves") {
  const Model model{scalar(3), {scalar(5), scalar(7)}, scalar(2)};
  const auto [value, gradient] = value_and_grad(output, model);
  CHECK(close(value, 53));
  CHECK(close(flatten_parameters(gradient), tensor({12, 7, 5})));
  CHECK(close(gradient.scale, 0));
  CHECK(check_gradient(output, model).passed);
  CHECK(close(jvp(output, model, gradient).derivative, 12 * 12 + 7 * 7 + 5 * 5));
  CHECK(close(hessian(output, model), matrix({{4, 0, 0}, {0, 0, 1}, {0, 1, 0}})));
  CHECK(close(unflatten_parameters(tensor({1, 2, 3}), model).shifts[1], 3));
}

TEST_CASE("derivatives nest to any order") {
  const auto f = [](In x) { return exp(2 * x); };
  CHECK(close(grad(grad(grad(grad(grad(f)))))(scalar(0)), 32));
}

TEST_CASE("Jacobians in either direction, Hessians and their products") {
  const Tensor tall = Rng(1).normal({5, 2});
  for (const Tensor& a : {tall, transpose(tall)}) {
    const Tensor x = Rng(2).normal({a.shape(1)});
    const auto f = [&](In at) { return sin(matmul(a, at)); };
    CHECK(close(jacobian(f, x), unsqueeze(cos(matmul(a, x)), 1) * a));
  }
  const Tensor curvature = matrix({{802, -400}, {-400, 200}});
  CHECK(close(hessian(rosenbrock, ones({2})), curvature));
  CHECK(close(hvp(rosenbrock, ones({2}), tensor({1, 2})), matmul(curvature, tensor({1, 2}))));
  CHECK(close(compile([](In x) { return hessian(rosenbrock, x); })(ones({2})), curvature));
}

TEST_CASE("stop_gradient, and an input that is not used") {
  CHECK(close(grad([](In x) { return x * stop_gradient(x); }, scalar(3)), 3));
  CHECK(close(grad([](In /*x*/) { return scalar(1); }, ones({2})), zeros({2})));
}

TEST_CASE("derivative works row by row, and refuses to mix rows") {
  Tape tape;
  const Tensor x = tape.watch(Rng(1).normal({4, 1}));
  const Tensor u = concat({sin(x), x * x * x}, 1);
  CHECK(close(derivative(derivative(u, x), x), concat({-sin(x), 6 * x}, 1)));
  CHECK(fails_with([&] { derivative(x - mean(x), x); }, {"derivative", "sum", "mixes rows"}));
  CHECK(fails_with([&] { derivative(matmul(ones({4, 4}), x), x); }, {"matmul", "mixes rows"}));
  CHECK(fails_with([&] { derivative(flip(x), x); }, {"mixes rows"}));

  const Tensor points = tape.watch(matrix({{1, 2}, {3, 4}}));
  CHECK(close(derivative(prod(points, 1), points, 0), tensor({2, 4})));
  CHECK(fails_with([&] { derivative(points, points); }, {"[2, 2]", "column"}));
}

TEST_CASE("NanCheck names the first op that makes a NaN") {
  const NanCheck check;
  const auto f = [](In x) { return exp(log(x - 2)); };
  CHECK(fails_with([&] { f(scalar(1)); }, {"log", "first NaN", "-1"}));
  CHECK(fails_with([&] { compile(f)(scalar(1)); }, {"log", "first NaN"}));
  CHECK(fails_with([&] { grad([](In x) { return square(sqrt(x)); }, scalar(0)); },
                   {"sqrt", "backward rule"}));
}

}  // namespace reel::testing
