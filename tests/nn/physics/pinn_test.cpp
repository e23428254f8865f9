#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/derivative.hpp>
#include <reel/nn/physics/pinn.hpp>
#include <reel/nn/physics/pinn/sampling.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using std::numbers::pi;
using In = const Tensor&;
using At = const Tensors&;

Tensor second(In u, In x) { return derivative(derivative(u, x), x); }
Tensor value(In u, At /*x*/) { return u; }
Tensor column(double low, double high) { return unsqueeze(linspace(low, high, 50), 1); }

// u'' = -pi^2 sin(pi x). With u = 0 at both ends, u = sin(pi x).
nn::PinnProblem poisson() {
  return {.domain = {{0, 1}},
          .residual = [](In u, At x) { return second(u, x[0]) + pi * pi * sin(pi * x[0]); }};
}

nn::PinnOptions small(Index steps = 60) {
  return {.hidden = {8, 8}, .points = 200, .steps = steps};
}

Verdict solves_poisson(const nn::PinnProblem& problem) {
  const nn::PinnSolution solution = nn::solve_pinn(problem, small());
  if (!solution.trusted()) return {solution.doubts[0]};
  return close(solution(column(0, 1)), sin(pi * column(0, 1)), 1e-5);
}

bool doubts(const nn::PinnSolution& solution, const std::string& phrase) {
  return std::ranges::any_of(solution.doubts, [&](const std::string& doubt) {
    return doubt.find(phrase) != std::string::npos;
  });
}

// u' = -k u is measured, with k = 2.
nn::PinnProblem decay(double noise) {
  const Tensor t = column(0, 1);
  return {.domain = {{0, 1}},
          .residual = [](In u, At x) { return derivative(u, x[0]) + x[1] * u; },
          .data = {{t, flatten(exp(-2 * t) + noise * Rng(3).normal(t.shape()))}},
          .unknowns = {0}};
}

}  // namespace

TEST_CASE("a PINN with a trial solution") {
  nn::PinnProblem problem = poisson();
  problem.trial = [](In network, At x) { return x[0] * (1 - x[0]) * network; };
  CHECK(solves_poisson(problem));
}

TEST_CASE("a PINN with Dirichlet, Neumann and Robin penalties") {
  nn::PinnProblem problem = poisson();
  problem.conditions = {nn::at(0, 0, value),
                        nn::at(0, 1, [](In u, At x) { return derivative(u, x[0]) + pi; })};
  CHECK(solves_poisson(problem));
  problem.conditions[0].residual = [](In u, At x) { return derivative(u, x[0]) - 3 * u - pi; };
  CHECK(solves_poisson(problem));
}

TEST_CASE("a clamped beam, of fourth order, trains alike in any units") {
  const auto solve = [](double length, double sag) {
    const auto clamped = [](In u, At x) { return concat({u, derivative(u, x[0])}, 1); };
    const double load = 384 * sag / std::pow(length, 4);
    const nn::PinnSolution solution = nn::solve_pinn(
        {.domain = {{0, length}},
         .residual = [=](In u, At x) { return second(second(u, x[0]), x[0]) - load; },
         .conditions = {nn::at(0, 0, clamped), nn::at(0, length, clamped)}},
        small());
    const Tensor s = column(0, 1);
    CHECK(close(solution(s * length) / sag, 16 * square(s * (1 - s)), 1e-4));
    return solution.losses[3];
  };
  const double in_unit_lengths = solve(1, 1);
  CHECK(solve(3e-6, 2e-11) == doctest::Approx(in_unit_lengths));
  CHECK(solve(4e5, 7e9) == doctest::Approx(in_unit_lengths));
}

TEST_CASE("a system whose fields differ a thousandfold marches from its initial conditions") {
  const nn::PinnProblem problem{
      .domain = {{0, 0.006}},
      .outputs = 2,
      .residual = [](In u,
                     At x) { return derivative(u, x[0]) - matmul(u, matrix({{0, -1e6}, {1, 0}})); },
      .conditions = {nn::at(0, 0, [](In u, At) { return u - tensor({1e-3, 0}); })}};
  CHECK(nn::time_axis(problem) == 0);
  const Tensor phase = column(0, 6);
  const nn::PinnSolution solution = nn::solve_pinn(problem, small(100));
  CHECK(
      close(solution(phase / 1e3) * tensor({1e3, 1}), concat({cos(phase), -sin(phase)}, 1), 1e-4));
  CHECK(solution.residuals.size() == 4);
}

TEST_CASE("a periodic axis needs no condition, and Fourier features fit many waves") {
  const auto waves = [](In x) { return sin(12 * x); };
  nn::PinnProblem problem{.domain = {{0, 2 * pi, true}}, .residual = [&](In u, At x) {
                            return u - second(u, x[0]) - 145 * waves(x[0]);
                          }};
  const Tensor x = column(0, 2 * pi);
  const nn::PinnSolution solution = nn::solve_pinn(
      problem,
      {.hidden = {6}, .fourier_features = 20, .fourier_waves = 8, .points = 300, .steps = 60});
  CHECK(close(solution(x), waves(x), 1e-3));
  CHECK(close(solution(x + 2 * pi), solution(x), 1e-10));
}

TEST_CASE("points fall inside a region, or on all of its edge") {
  const nn::Region indicator = [](At x) { return square(x[0]) + square(x[1]) < 1; };
  for (const nn::Region& region : {nn::ball({0, 0}, 1), indicator}) {
    const nn::PinnProblem problem{.domain = {{-1, 1}, {-1, 1}},
                                  .region = region,
                                  .residual = value,
                                  .conditions = {nn::on_edge(value)}};
    const std::vector<nn::Term> terms = nn::terms_of(problem);
    Rng rng(1);
    CHECK(max(norm(nn::draw_points(problem, terms[0], problem.domain, 500, rng), 1)).item() <= 1);
    const Tensor edge = nn::draw_points(problem, terms[1], problem.domain, 500, rng);
    CHECK(close(norm(edge, 1), 1));
    CHECK(close(concat({max(edge, 0), -min(edge, 0)}), 1, 1e-3));
  }
}

TEST_CASE("an axis that ends at a region's edge is not time") {
  nn::PinnProblem problem{.domain = {{0, 1}, {0, 1}},
                          .region = [](At x) { return x[1] - 0.7 - x[0] / 5; },
                          .conditions = {nn::at(1, 0, value), nn::on_edge(value)}};
  CHECK_FALSE(nn::time_axis(problem));
  problem.region = nn::ball({0}, 0.5);
  CHECK(nn::time_axis(problem) == 1);
}

TEST_CASE("an unknown coefficient is found, with the error bar of a direct fit") {
  CHECK(nn::solve_pinn(decay(0), small()).unknowns[0].value == doctest::Approx(2).epsilon(1e-5));

  // For u = a exp(-k t), the variance of k is noise^2 / sum of u^2 (t - its mean by u^2)^2.
  const Tensor t = column(0, 1);
  const Tensor weight = exp(-4 * t);
  const double sd =
      0.01 / std::sqrt(sum(weight * square(t - sum(weight * t) / sum(weight))).item());
  const nn::PinnSolution noisy = nn::solve_pinn(decay(0.01), small());
  CHECK(noisy.trusted());
  CHECK(noisy.unknowns[0].sd / sd == doctest::Approx(1).epsilon(0.15));
  CHECK(std::abs(noisy.unknowns[0].value - 2) < 3 * sd);
}

TEST_CASE("a PINN says when it should not be trusted") {
  nn::PinnProblem problem = poisson();
  problem.conditions = {nn::at(0, 0, value)};
  CHECK(doubts(nn::solve_pinn(problem, small()), "Is a condition missing?"));
  problem.conditions.push_back(nn::at(0, 0, [](In u, At) { return u - 1; }));
  CHECK(doubts(nn::solve_pinn(problem, small(20)), "'condition 2' is not met"));
  problem.residual = [](In u, At x) { return u - sqrt(x[0] - 0.5); };
  CHECK(doubts(nn::solve_pinn(problem, small()), "not finite"));

  problem = decay(0);
  problem.residual = [](In u, At x) { return derivative(u, x[0]) + (x[1] + x[2]) * u; };
  problem.unknowns = {1, 3};
  const nn::PinnSolution sum_only = nn::solve_pinn(problem, small());
  CHECK(doubts(sum_only, "does not determine 'unknown 2'"));
  CHECK(std::isinf(sum_only.unknowns[0].sd));
}

TEST_CASE("a monitor can stop training, and the network so far is kept") {
  nn::PinnOptions options = small();
  options.monitor = [](const nn::PinnProgress& progress) { return progress.step < 12; };
  const nn::PinnSolution solution = nn::solve_pinn(poisson(), options);
  CHECK(doubts(solution, "interrupted"));
  CHECK(solution.losses.size() == 12);
  CHECK(solution.residuals[0].relative < std::sqrt(solution.losses.front()) / 3);
}

TEST_CASE("a PINN refuses a problem that makes no sense") {
  const auto refuses = [](const std::function<void(nn::PinnProblem&)>& spoil,
                          std::string_view phrase) {
    nn::PinnProblem problem = poisson();
    spoil(problem);
    return fails_with([&] { nn::solve_pinn(problem, small()); }, {"PINN", phrase});
  };
  CHECK(refuses([](auto& p) { p.residual = [](In u, At x) { return u - flatten(x[0]); }; },
                "broadcast"));
  CHECK(refuses([](auto& p) { p.conditions = {nn::at(0, 2, value)}; }, "outside the domain"));
  CHECK(refuses([](auto& p) { p.conditions = {nn::on_edge(value)}; }, "needs a `region`"));
  CHECK(refuses([](auto& p) { p.region = nn::ball({5}, 1); }, "too few points"));
  CHECK(fails_with([] { nn::solve_pinn(poisson(), {.hidden = {200, 200}}); }, {"10000 weights"}));
}

}  // namespace reel::testing
