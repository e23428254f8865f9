// A physics-informed network learns the viscous Burgers equation from its residual alone:
//   u_t + u u_x = nu u_xx,   u(x, 0) = -sin(pi x),   u(-1, t) = u(1, t) = 0.
// The problem is that of Raissi, Perdikaris and Karniadakis (2019). A shock forms at x = 0.
#include <numbers>
#include <reel/apps/demos/cole_hopf.hpp>
#include <reel/apps/demos/evolution.hpp>
#include <reel/apps/demos/method_of_lines.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/ops.hpp>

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

void run(Demo& demo) {
  const nn::PinnProblem problem{
      .domain = {{-1, 1}, {0, 1}},
      .residual = [](const Tensor& u, const Tensors& at) { return burgers(u, at[0], at[1]); },
      .trial = [](const Tensor& net, const Tensors& at) { return trial(net, at[0], at[1]); },
  };
  const nn::PinnOptions longest{
      .hidden = {14, 14, 14, 14, 14, 14}, .steps = 600, .tolerance = 1e-7};

  const Tensor x = linspace(-1, 1, 256);
  const Tensor t = linspace(0, 0.99, 100);
  const Index refinement = demo.choose(2, 10, 20);
  compare_methods(
      demo, {
                .problem = problem,
                .options = demo.choose(quick_pinn(), {}, longest),
                .x = x,
                .t = t,
                .reference = cole_hopf(x, t, viscosity),
                .classical = [&] { return burgers_by_lines(1, viscosity, t, 255, refinement); },
                .published = published(6.7e-4, "Raissi and others, 2019"),
                .description =
                    "The network solves u_t + u u_x = (0.01/π) u_xx from u = −sin(πx), and sees "
                    "no value of the solution. The reference is the Cole-Hopf formula.",
            });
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
