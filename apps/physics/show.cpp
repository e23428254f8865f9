#include <reel/apps/physics/show.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {

nn::PinnSolution train_pinn(const Session& session, const nn::PinnProblem& problem,
                            nn::PinnOptions options) {
  options.seed = session.seed;
  options.monitor = [](const nn::PinnProgress& now) {
    return Session::progress(now.step, now.steps, "loss", now.loss);
  };
  return nn::solve_pinn(problem, options);
}

void show_training(Session& session, const nn::PinnSolution& solution) {
  session.report.section("Training");
  Rows rows;
  for (const nn::TermResidual& term : solution.residuals) {
    rows.push_back({term.name, term.rms, term.relative});
  }
  session.table("Residuals", {"term", "root mean square", "relative"}, rows);
  session.report.text(
      "Equations and conditions are checked at points that were not trained on. A relative "
      "residual is compared with what changing the solution by its own size would cause.");
  if (!solution.losses.empty()) {
    session.report.plot("Loss", "Gauss-Newton step", "weighted mean square residual")
        .log_y()
        .history(solution.losses);
  }
  for (const std::string& doubt : solution.doubts) session.distrust(doubt);
  if (!solution.trusted()) {
    session.report.text(
        "More steps or wider layers may help. Conditions that jump, as at a corner where two of "
        "them disagree, leave a residual that no smooth network can remove.");
  }
  if (!solution.eager_reason.empty()) session.warn("It ran eagerly: " + solution.eager_reason);
}

Tensor grid_points(const Tensors& axes) {
  Index total = 1;
  for (const Tensor& axis : axes) total *= axis.size();
  Tensors columns;
  Index faster = 1;
  for (const Tensor& axis : axes) {
    const Shape shape{total / faster / axis.size(), axis.size(), faster};
    columns.push_back(flatten(broadcast_to(unsqueeze(axis, 1), shape)));
    faster *= axis.size();
  }
  return stack(columns, 1);
}

}  // namespace reel::app
