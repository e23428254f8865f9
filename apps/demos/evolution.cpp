#include <cmath>
#include <reel/apps/demos/evolution.hpp>
#include <reel/apps/frame/stopwatch.hpp>
#include <reel/apps/physics/show.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {

void compare_methods(Demo& demo, const Evolution& evolution) {
  const auto& [problem, options, x, t, exact, classical, published, description] = evolution;
  const Tensor grid = grid_points({x, t});
  Tensor places = grid;
  Tensor reference = flatten(exact);
  if (!demo.data.empty()) {
    const Table table = demo.read_table(demo.data);
    places = table.matrix({"x", "t"});
    reference = table.numbers("u");
  }
  const Stopwatch watch;
  const nn::PinnSolution solution = train_pinn(demo, problem, options);
  const double seconds = watch.seconds();
  const Stopwatch classical_watch;
  const Tensor by_lines = classical();
  const double classical_seconds = classical_watch.seconds();

  const Tensor error = flatten(solution(places)) - reference;
  demo.metric("relative_l2", norm(error) / norm(reference), published);
  demo.metric("max_error", max(abs(error)));
  demo.metric("residual_rms", solution.residuals[0].rms, "at points that it did not train on");
  demo.metric("network_seconds", seconds, fmt::format("{} steps", solution.losses.size()));
  demo.metric("classical_relative_l2", norm(by_lines - exact) / norm(exact),
              "finite differences and Runge-Kutta");
  demo.metric("classical_seconds", classical_seconds);

  Report& report = demo.report;
  const Tensor u = reshape(solution(grid), exact.shape());
  report.section("Solution");
  report.text(description);
  report.plot("Solution", "t", "x").heat_map(t, x, transpose(u), "u");
  report.plot("Error", "t", "x").heat_map(t, x, transpose(u - exact), "u − reference");
  report.grid(3);
  for (const Index quarter : {1, 2, 3}) {
    const Index i = quarter * t.size() / 4;
    report.plot(fmt::format("t = {:.2f}", t.at({i})), "x", "u")
        .line(x, select(u, 0, i), "network")
        .reference(x, select(exact, 0, i), "reference");
  }
  show_training(demo, solution);
  report.plot("Training points", "t", "x")
      .points(select(solution.points, 1, 1), select(solution.points, 1, 0))
      .caption("They gather where the solution is hard to fit.");
}

nn::PinnOptions quick_pinn() {
  return {.hidden = {7, 7, 7, 7}, .points = 600, .steps = 90, .trusted = 0.1};
}

}  // namespace reel::app
