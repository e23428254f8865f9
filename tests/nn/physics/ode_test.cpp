#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>
#include <reel/nn/physics/ode/solve.hpp>
#include <reel/nn/physics/ode/trail.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {
namespace {

using namespace nn;

// Nonlinear, and with t in it, so that every order condition counts. From 1, y = 1 / (1 + t^2).
Tensor bell(const Tensor& t, const Tensor& y) { return -2 * t * y * y; }

Tensor decay(const Tensor& /*t*/, const Tensor& y, const Tensor& rate) { return -rate * y; }

Tensor forced(const Tensor& t, const Tensor& y, const Tensor& mixing) {
  return tanh(matmul(y, mixing)) + sin(t);
}

Tensor robertson(const Tensor& /*t*/, const Tensor& y, const Tensor& rates) {
  const Tensors c = split(y, 0, 3);
  const Tensor flows = rates * concat({c[0], c[1] * c[1], c[1] * c[2]});
  return matmul(flows, matrix({{-1, 1, 0}, {0, -1, 1}, {1, -1, 0}}));
}

}  // namespace

TEST_CASE("each method converges at its order, unrolled and as one op") {
  for (const Tableau& method : {euler(), rk4(), dormand_prince(), rodas()}) {
    const auto error = [&](Index steps) {
      const Tensor path = trajectory(bell, scalar(1), 0, 2, steps, method);
      const OdeSolution solved =
          solve_ode(bell, scalar(1), tensor({0, 2}), {.method = method, .fixed_step = 2.0 / steps});
      CHECK(solved.steps.item() == steps);
      CHECK(close(select(solved.states, 0, 1), select(path, 0, -1)));
      return max(abs(path - 1 / (1 + square(linspace(0, 2, steps + 1))))).item();
    };
    CHECK(std::abs(std::log2(error(64) / error(128)) - method.order) < 0.25);
  }
}

TEST_CASE("adaptive solves follow their tolerance, between steps too, and in either direction") {
  const Tensor times = linspace(0, 5, 201);
  const Tensor exact = 1 / (1 + square(times));
  for (const double tolerance : {1e-4, 1e-7, 1e-10}) {
    const OdeSolution dense = solve_ode(bell, scalar(1), times, {.relative_tolerance = tolerance});
    CHECK(close(dense.states, exact, 10 * tolerance));
    CHECK(dense.steps.item() < 200);
    const OdeOptions stiff{.method = rodas(), .relative_tolerance = tolerance};
    CHECK(close(solve_ode(bell, scalar(1), times, stiff).states, exact, 10 * tolerance));
  }
  CHECK(close(solve_ode(bell, scalar(1. / 26), flip(times)).states, flip(exact), 1e-4));
  CHECK(close(solve_ode(bell, scalar(1), tensor({0, 0, 1, 1})).states, tensor({1, 1, 0.5, 0.5}),
              1e-6));
  CHECK(close(solve_ode(bell, scalar(1), tensor({3})).states, tensor({1})));
}

TEST_CASE("the default tolerances do not depend on small units") {
  const Tensor y = solve_ode(decay, scalar(1e-15), tensor({0, 3e-9}), scalar(1e9)).states;
  CHECK(y.at({1}) * 1e15 == doctest::Approx(std::exp(-3)).epsilon(1e-6));
}

TEST_CASE("a step that meets a NaN is shortened") {
  const auto drain = [](const Tensor&, const Tensor& y) { return -sqrt(y); };
  for (const Tableau& method : {dormand_prince(), rodas()}) {
    const OdeSolution solved =
        solve_ode(drain, scalar(1), tensor({0, 1.9}), {.method = method, .first_step = 1.9});
    CHECK(close(select(solved.states, 0, 1), 0.0025, 1e-6));
    CHECK(solved.rejected.item() > 0);
  }
}

TEST_CASE("a failure says when and why") {
  const auto fails = [](const auto& f, const OdeOptions& options,
                        std::initializer_list<std::string_view> phrases) {
    CHECK_THROWS_AS(solve_ode(f, scalar(1), tensor({0, 2}), options), NumericalError);
    return fails_with([&] { solve_ode(f, scalar(1), tensor({0, 2}), options); }, phrases);
  };
  const auto blow_up = [](const Tensor&, const Tensor& y) { return y * y; };
  const auto wall = [](const Tensor& t, const Tensor&) { return sqrt(0.5 - t); };
  const auto stiff = [](const Tensor& t, const Tensor& y) { return -1e7 * (y - cos(t)); };
  CHECK(fails(blow_up, {}, {"t = 1:", "blow up"}));
  CHECK(fails(wall, {}, {"t = 0.5:", "NaN"}));
  CHECK(fails(wall, {.method = rk4(), .fixed_step = 0.25}, {"t = 0.5:", "NaN"}));
  CHECK(fails(stiff, {.max_steps = 500}, {"500 steps", "rodas"}));
}

TEST_CASE("misuse of the solvers is refused") {
  const Tensor y0 = tensor({1, 2});
  const Tensor times = tensor({0, 1});
  const auto total = [](const Tensor&, const Tensor& y) { return sum(y); };
  const auto captures = [&](const Tensor&, const Tensor& y) { return y0 * y; };
  CHECK(fails_with([&] { solve_ode(total, y0, times); }, {"shape of the state"}));
  CHECK(fails_with([&] { integrate(total, y0, 0, 1, 4); }, {"shape of the state"}));
  CHECK(fails_with([&] { solve_ode(captures, y0, times); }, {"from outside"}));
  CHECK(fails_with([&] { solve_ode(bell, y0, tensor({0, 2, 1})); }, {"1 follows 2"}));
  CHECK(fails_with([&] { solve_ode(bell, y0, times, {.method = rk4()}); }, {"fixed_step"}));
  CHECK(fails_with([&] { integrate(bell, y0, 0, 1, 0); }, {"at least one step"}));
  CHECK(fails_with([&] { integrate(bell, y0, 0, 1, 1, {.b = {1}}); }, {"Tableau"}));
  CHECK(fails_with([&] { integrate(bell, ones({2000}), 0, 1, 1, rodas()); }, {"at most 1024"}));
}

TEST_CASE("solves pass the checks of an op") {
  const Tensors inputs{tensor({0.3, -0.5}), matrix({{0.2, -1}, {0.9, -0.4}}),
                       tensor({0.1, 0.4, 0.9})};
  const auto unrolled = [](const Tensors& in) {
    const auto f = [&](const Tensor& t, const Tensor& y) { return forced(t, y, in[1]); };
    return Tensors{trajectory(f, in[0], 0, 1, 1), integrate(f, in[0], 0, 1, 1, rodas())};
  };
  CHECK(check_op(unrolled, {inputs[0], inputs[1]}, {.order = 1}));
  const auto solved = [](const OdeOptions& options) {
    return [=](const Tensors& in) {
      return Tensors{solve_ode(forced, in[0], in[2], in[1], options).states};
    };
  };
  CHECK(check_op(solved({.relative_tolerance = 1e-8}), inputs, {.order = 1}));
  const GradientCheck third =
      check_gradient(solved({.method = rk4(), .fixed_step = 0.01}), inputs, {.order = 3});
  CHECK_MESSAGE(third.passed, third.message);
  const GradientCheck adjoint = check_gradient(
      solved({.relative_tolerance = 1e-9, .gradient = OdeGradient::adjoint}), inputs, {.order = 2});
  CHECK_MESSAGE(adjoint.passed, adjoint.message);
}

TEST_CASE("gradients are right where the solution itself needs no steps") {
  for (const Tableau& method : {dormand_prince(), rodas()}) {
    const auto end = [&](const Tensor& y0) {
      const Tensor rates = tensor({0.01, 3});
      return sum(
          select(solve_ode(decay, y0, tensor({0, 2}), rates, {.method = method}).states, 0, 1));
    };
    CHECK(close(grad(end, tensor({0, 0})) / exp(tensor({-0.02, -6})), 1, 0.02));
    CHECK(close(grad(end, tensor({1, 0})), exp(tensor({-0.02, -6})), 1e-3));
  }
  const auto shaken = [](const Tensor& size) {
    const auto f = [](const Tensor& t, const Tensor&, const Tensor& p) { return p * cos(20 * t); };
    return select(solve_ode(f, scalar(0), tensor({0, 3}), size).states, 0, 1);
  };
  CHECK(close(grad(shaken, scalar(0)), std::sin(60) / 20, 1e-3));
}

TEST_CASE("checkpoints change the memory and not the gradient") {
  Rng rng(1);
  const Mlp network({2, 8, 2}, rng);
  const Tensor y0 = rng.normal({3, 2});
  const auto gradient = [&](Index checkpoints) {
    const auto loss = [&](const Mlp& model) {
      const auto f = [](const Tensor&, const Tensor& y, const Mlp& net) { return net(y); };
      const OdeOptions options{.max_step = 0.01, .checkpoints = checkpoints};
      return sum(square(solve_ode(f, y0, linspace(0, 2, 8), model, options).states));
    };
    return flatten_parameters(grad(loss, network));
  };
  const Tensor all_kept = gradient(1000);
  for (const Index checkpoints : {2, 3, 16}) CHECK(same_bits(gradient(checkpoints), all_kept));

  std::vector<double> memory(ode::Trail::length(16, 1));
  ode::Trail trail(memory.data(), 16, 1);
  trail.clear();
  for (int step = 0; step < 1000; ++step) trail.pass(std::array{1.0 * step});
  CHECK(trail.stride() == 64);
  for (Index slot = 0; slot < trail.count(); ++slot) CHECK(trail[slot][0] == 64 * slot);
}

TEST_CASE("Robertson's stiff kinetics solves, with right gradients") {
  const Tensor rates = tensor({0.04, 3e7, 1e4});
  const Tensor y0 = tensor({1, 0, 0});
  const OdeOptions tight{
      .method = rodas(), .relative_tolerance = 1e-9, .absolute_tolerance = 1e-18};
  const auto at_40 = [&](const Tensor& logs, const OdeOptions& options) {
    return log(select(solve_ode(robertson, y0, tensor({0, 40}), exp(logs), options).states, 0, 1));
  };
  const OdeOptions usual{.method = rodas()};
  CHECK(close(at_40(log(rates), usual), log(tensor({0.7158271, 9.185535e-6, 0.2841637})), 1e-5));

  const OdeSolution late = solve_ode(robertson, y0, tensor({0, 1e11}), rates, tight);
  CHECK(close(select(late.states, 0, 1) / tensor({2.08334015e-8, 8.33336077e-14, 1}), 1, 1e-4));
  CHECK(solve_ode(robertson, y0, tensor({0, 1e11}), rates, usual).steps.item() < 1000);

  Tensors columns;
  for (const Tensor& row : split(1e-3 * eye(3), 0, 3)) {
    const Tensor nudge = flatten(row);
    columns.push_back((at_40(log(rates) + nudge, tight) - at_40(log(rates) - nudge, tight)) / 2e-3);
  }
  CHECK(close(jacobian(at_40, log(rates), usual), stack(columns, 1), 1e-4));
}

TEST_CASE("a solve compiles inside minimize, which steps back from its failures") {
  const Tensor times = linspace(0, 1, 6);
  const Tensor observed = 1 / (1 - 0.6 * times);
  const auto misfit = [&](const Tensor& rate) {
    const auto f = [](const Tensor&, const Tensor& y, const Tensor& p) { return p * y * y; };
    return sum(square(solve_ode(f, scalar(1), times, rate).states - observed));
  };
  const auto found = minimize(misfit, scalar(0.2));
  CHECK(found.eager_reason.empty());
  CHECK(found.rejected > 0);
  CHECK(close(found.x, 0.6, 1e-5));
}

TEST_CASE("a solve from zero is accurate in any units") {
  const Tensor times = tensor({0, 1, 5, 20, 50});
  for (const double unit : {1.0, 1e-12}) {
    const auto charge = [=](const Tensor& /*t*/, const Tensor& y) { return unit - y; };
    CHECK(close(solve_ode(charge, scalar(0), times).states / unit, 1 - exp(-times), 1e-5));
    const auto shaken = [=](const Tensor& t, const Tensor& y) { return unit * sin(t) - y; };
    CHECK(close(solve_ode(shaken, scalar(0), times).states / unit,
                (sin(times) - cos(times) + exp(-times)) / 2, 1e-5));
  }
}

}  // namespace reel::testing
