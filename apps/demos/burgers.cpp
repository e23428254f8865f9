// A physics-informed network learns the viscous Burgers equation from its residual alone:
//   u_t + u u_x = nu u_xx,   u(x, 0) = -sin(pi x),   u(-1, t) = u(1, t) = 0.
// The problem is that of Raissi, Perdikaris and Karniadakis (2019). A shock forms at x = 0.
#include <numbers>
#include <reel/apps/demos/cole_hopf.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/pinn.hpp>

namespace reel::app {
namespace {

using std::numbers::pi;
constexpr double viscosity = 0.01 / pi;

Tensor burgers(const Tensor& u, const Tensor& x, const Tensor& t) {
  const Tensor u_x = derivative(u, x);
  return derivative(u, t) + u * u_x - viscosity * derivative(u_x, x);
}

// This meets the initial and boundary conditions whatever the network gives.
Tensor trial(const Tensor& network, const Tensor& x, const Tensor& t) {
  return -sin(pi * x) + t * (1 - x * x) * network;
}

// Every pair (x[j], t[i]) as a row, with x running fastest.
Tensor grid_points(const Tensor& x, const Tensor& t) {
  const Shape shape{t.size(), x.size()};
  return reshape(stack({broadcast_to(x, shape), broadcast_to(unsqueeze(t, 1), shape)}, 2), {-1, 2});
}

void run(Demo& demo) {
  // The reference is used only for scoring.
  const Tensor x = linspace(-1, 1, 256);
  const Tensor t = linspace(0, 0.99, 100);
  const Tensor exact = cole_hopf(x, t, viscosity);
  Tensor places = grid_points(x, t);
  Tensor reference = flatten(exact);
  if (!demo.data.empty()) {
    const Table table = demo.read_table(demo.data);
    places = stack({table.numbers("x"), table.numbers("t")}, 1);
    reference = table.numbers("u");
  }

  const nn::PinnProblem problem{
      .domain = {{-1, 1}, {0, 1}},
      .residual = [](const Tensor& u, const Tensors& at) { return burgers(u, at[0], at[1]); },
      .trial = [](const Tensor& net, const Tensors& at) { return trial(net, at[0], at[1]); },
  };
  nn::PinnOptions options{.seed = demo.seed};
  if (demo.effort == Effort::quick) {
    options = {.hidden = {12, 12, 12},
               .points = 1000,
               .adam_steps = 200,
               .newton_steps = 800,
               .resample_every = 40,
               .seed = demo.seed};
  } else if (demo.effort == Effort::longest) {
    options.points *= 2;
    options.newton_steps *= 6;
  }
  options.monitor = [&](const nn::PinnProgress& now) {
    return demo.progress(now.step, now.steps, "loss", now.loss);
  };
  const nn::PinnSolution solution = nn::solve_pinn(problem, options);

  const Tensor error = flatten(solution(places)) - reference;
  demo.metric("relative_l2", norm(error) / norm(reference),
              published(6.7e-4, "Raissi and others, 2019"));
  demo.metric("max_error", max(abs(error)));
  demo.metric("residual_rms", solution.residual_rms, "at points that it did not train on");
  demo.metric("gradients", static_cast<double>(solution.gradients));
  if (solution.stop == nn::Stop::bad_start) demo.distrust("The loss stopped being finite.");

  Report& report = demo.report;
  const Tensor u = reshape(solution(grid_points(x, t)), exact.shape());
  report.section("Solution");
  report.text(
      "The network solves u_t + u u_x = (0.01/π) u_xx from u = −sin(πx), and sees no value of the "
      "solution. The plots compare it with the Cole-Hopf formula.");
  report.plot("Solution", "t", "x").heat_map(t, x, transpose(u), "u");
  report.plot("Error", "t", "x").heat_map(t, x, transpose(u - exact), "u − exact");
  report.grid(3);
  for (const Index i : {25, 50, 75}) {
    report.plot(fmt::format("t = {:.2f}", t.at({i})), "x", "u")
        .line(x, select(u, 0, i), "network")
        .reference(x, select(exact, 0, i));
  }
  report.section("Training");
  report.plot("Loss", "step", "mean square residual")
      .log_y()
      .history(solution.losses)
      .vertical(static_cast<double>(options.adam_steps),
                "Adam hands over to the quasi-Newton method");
  report.plot("Training points", "t", "x")
      .points(select(solution.points, 1, 1), select(solution.points, 1, 0))
      .caption("They are redrawn where the residual is large.");
}

const bool registered = add_demo({
    .name = "burgers",
    .topic = Topic::differential_equations,
    .question = "A physics-informed network for Burgers' equation",
    .data = "a reference solution with columns x, t and u, used only for scoring",
    .run = run,
});

}  // namespace
}  // namespace reel::app
