#include <reel/engine/derivative.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/gauss_newton.hpp>
#include <reel/nn/optim/row_jacobian.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

TEST_CASE("row_jacobian is the Jacobian, also through derivatives by the input") {
  Rng rng(1);
  const nn::Mlp network({1, 5, 5, 1}, rng);
  const Tensor points = rng.normal({5, 1});
  const auto residual = [&](const nn::Mlp& model) {
    Tape tape;
    const Tensor x = tape.watch(points);
    const Tensor u = model(x);
    return flatten(u * derivative(derivative(u, x), x) + tape.gradient(sum(u), x));
  };
  const Tensor expected = jacobian(
      [&](const Tensor& weights) { return residual(unflatten_parameters(weights, network)); },
      flatten_parameters(network));
  Tape tape;
  const nn::Mlp watched = watch_parameters(tape, network);
  CHECK(close(nn::row_jacobian(tape, residual(watched), parameters(watched)), expected));

  const Tensor gain = tape.watch(ones({1}));
  CHECK(fails_with([&] { nn::row_jacobian(tape, points * gain, {gain}); }, {"multiply"}));
}

TEST_CASE("damped_factor factorises J'J + damping I over several strips") {
  const Tensor j = Rng(2).normal({150, 201});
  const Tensor factor = nn::damped_factor(j, 0.5);
  CHECK(close(matmul(factor, transpose(factor)), matmul(transpose(j), j) + 0.5 * eye(201), 1e-10));
}

TEST_CASE("Gauss-Newton steps follow Rosenbrock's valley and never go up") {
  const auto residuals = [](const Tensor& x) {
    return stack({10 * (select(x, 0, 1) - square(select(x, 0, 0))), 1 - select(x, 0, 0)});
  };
  nn::GaussNewton optimizer;
  Tensor x = tensor({-1.2, 1});
  double last = sum(square(residuals(x))).item();
  for (int step = 0; step < 20; ++step) {
    const double value = optimizer.step(x, {residuals(x), jacobian(residuals, x)}, residuals);
    CHECK(value <= last);
    last = value;
  }
  CHECK(close(x, 1, 1e-9));
  Rng rng;
  CHECK(close(optimizer.leverages(jacobian(residuals, x), rng), 1, 0.5));
}

}  // namespace reel::testing
