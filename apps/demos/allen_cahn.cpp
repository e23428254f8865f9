// The Allen-Cahn equation separates a mixture into phases u = -1 and u = 1, with thin walls
// between:
//   u_t = 0.0001 u_xx + 5 u (1 - u^2),   u(x, 0) = x^2 cos(pi x),   periodic in x.
// u = 0 also meets the equation, and a network that is trained on all times at once tends to it.
// The solver sees that there is an initial condition, and so marches forwards in time.
#include <numbers>
#include <reel/apps/demos/evolution.hpp>
#include <reel/apps/demos/method_of_lines.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

Tensor rate(const Tensor& u, const Tensor& /*u_x*/, const Tensor& u_xx) {
  return 1e-4 * u_xx + 5 * u * (1 - u * u);
}

Tensor start(const Tensor& x) { return x * x * cos(std::numbers::pi * x); }

Tensor allen_cahn(const Tensor& u, const Tensors& at) {
  const Tensor u_x = derivative(u, at[0]);
  return derivative(u, at[1]) - rate(u, u_x, derivative(u_x, at[0]));
}

void run(Demo& demo) {
  const nn::PinnProblem problem{
      .domain = {{.low = -1, .high = 1, .periodic = true}, {0, 1}},
      .residual = allen_cahn,
      .conditions = {nn::at(1, 0,
                            [](const Tensor& u, const Tensors& at) { return u - start(at[0]); })},
  };
  const nn::PinnOptions longest{.hidden = {14, 14, 14, 14, 14, 14}, .points = 3000, .steps = 700};

  const Tensor t = linspace(0, 1, 101);
  const auto by_lines = [&](Index refinement) {
    return method_of_lines(rate, start, t, 256, refinement);
  };
  compare_methods(
      demo,
      {
          .problem = problem,
          .options = demo.choose(quick_pinn(), {}, longest),
          .x = linspace(-1, 1, 257),
          .t = t,
          .reference = by_lines(demo.choose(8, 32, 64)),
          .classical = [&] { return by_lines(demo.choose(2, 8, 16)); },
          .published = published(2.24e-5, "PirateNet, Wang and others, 2024"),
          .description = "The network solves u_t = 0.0001 u_xx + 5u − 5u³ from u = x² cos(πx). The "
                         "reference is the classical method on a grid four times finer.",
      });
}

const bool registered = add_demo({
    .name = "allen-cahn",
    .topic = Topic::differential_equations,
    .question = "A physics-informed network for a stiff equation",
    .data = "a reference solution with columns x, t and u, used only for scoring",
    .run = run,
});

}  // namespace
}  // namespace reel::app
