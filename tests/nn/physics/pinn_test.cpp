#include <numbers>
#include <reel/nn/nn.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using std::numbers::pi;

// u'' = -pi^2 sin(pi x) with u = 0 at both ends, so that u = sin(pi x).
nn::PinnProblem poisson() {
  return {.domain = {{0, 1}}, .residual = [](In u, const Tensors& x) {
            return derivative(derivative(u, x[0]), x[0]) + pi * pi * sin(pi * x[0]);
          }};
}

nn::PinnOptions small() {
  return {.hidden = {8, 8},
          .points = 100,
          .condition_points = 1,
          .adam_steps = 100,
          .newton_steps = 400};
}

Verdict solves(const nn::PinnProblem& problem) {
  const Tensor x = unsqueeze(linspace(0, 1, 50), 1);
  return close(nn::solve_pinn(problem, small())(x), sin(pi * x), 1e-4);
}

}  // namespace

TEST_CASE("a PINN with hard conditions") {
  nn::PinnProblem problem = poisson();
  problem.trial = [](In network, const Tensors& x) { return x[0] * (1 - x[0]) * network; };
  CHECK(solves(problem));
}

TEST_CASE("a PINN with soft conditions, on the value and on the slope") {
  nn::PinnProblem problem = poisson();
  problem.conditions = {{0, 0, [](In u, const Tensors&) { return u; }},
                        {0, 1, [](In u, const Tensors& x) { return derivative(u, x[0]) + pi; }}};
  CHECK(solves(problem));
}

TEST_CASE("a monitor can stop training, and the network so far is kept") {
  nn::PinnOptions options = small();
  options.monitor = [](const nn::PinnProgress& progress) { return progress.step < 120; };
  const nn::PinnSolution solution = nn::solve_pinn(poisson(), options);
  CHECK(solution.stop == nn::Stop::interrupted);
  CHECK(solution.losses.size() == 120);
  CHECK(solution.losses.back() < solution.losses.front() / 10);
}

TEST_CASE("a residual that has broadcast is refused") {
  nn::PinnProblem problem = poisson();
  problem.residual = [](In u, const Tensors& x) { return u - flatten(x[0]); };
  CHECK(fails_with([&] { nn::solve_pinn(problem, small()); }, {"PINN", "broadcast"}));
}

}  // namespace reel::testing
