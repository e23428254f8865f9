// The trial solution y = x N(x) is 0 at x = 0 for any network N, so only the equation is left to
// learn (Lagaris, Likas and Fotiadis, 1998, problem 2):
//   y' = exp(-x/5) cos x - y/5,   y(0) = 0,   whose solution is exp(-x/5) sin x.
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/stopwatch.hpp>
#include <reel/apps/physics/show.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>

namespace reel::app {
namespace {

constexpr Index intervals = 100;  // of the range [0, 2], and as many again beyond it

Tensor slope(const Tensor& x, const Tensor& y) { return exp(-x / 5) * cos(x) - y / 5; }

void run(Demo& demo) {
  const nn::PinnProblem problem{
      .domain = {{0, 2}},
      .residual = [](const Tensor& y,
                     const Tensors& x) { return derivative(y, x[0]) - slope(x[0], y); },
      .trial = [](const Tensor& network, const Tensors& x) { return x[0] * network; },
  };
  const nn::PinnOptions options{
      .hidden = {10, 10}, .points = 100, .steps = demo.choose(100, 400, 4000), .tolerance = 1e-10};
  const Stopwatch watch;
  const nn::PinnSolution solution = train_pinn(demo, problem, options);
  const double seconds = watch.seconds();
  const Stopwatch classical_watch;
  const Tensor stepped = nn::trajectory(slope, scalar(0), 0, 4, 2 * intervals);
  const double classical_seconds = classical_watch.seconds();

  const Tensor x = linspace(0, 4, 2 * intervals + 1);
  const Tensor truth = exp(-x / 5) * sin(x);
  const Tensor y = flatten(solution(unsqueeze(x, 1)));
  const auto within = [](const Tensor& error) { return max(slice(error, 0, 0, intervals + 1)); };
  demo.metric("max_error", within(abs(y - truth)), "on [0, 2], where it trained");
  demo.metric("max_error_beyond", max(abs(y - truth)), "on [0, 4]");
  demo.metric("network_seconds", seconds);
  demo.metric("classical_max_error", within(abs(stepped - truth)), "RK4 with steps of 0.02");
  demo.metric("classical_seconds", classical_seconds, "to x = 4");

  Report& report = demo.report;
  report.section("Solution");
  report.text(
      "The network solves y′ = exp(−x/5) cos x − y/5 on [0, 2]. Beyond that range it knows "
      "nothing of the equation, while Runge-Kutta can simply take more steps.");
  report.plot("Solution", "x", "y")
      .line(x, y, "network")
      .reference(x, truth)
      .vertical(2, "end of training");
  const auto after_start = [](const Tensor& values) { return slice(values, 0, 1, to_end); };
  report.plot("Error", "x", "|y − exact|")
      .log_y()
      .line(after_start(x), after_start(abs(y - truth)), "network")
      .line(after_start(x), after_start(abs(stepped - truth)), "RK4")
      .vertical(2);
  show_training(demo, solution);
}

const bool registered = add_demo({
    .name = "lagaris",
    .topic = Topic::differential_equations,
    .question = "Lagaris's trial solution for an ODE",
    .run = run,
});

}  // namespace
}  // namespace reel::app
