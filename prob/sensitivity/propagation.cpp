#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/sensitivity/bootstrap.hpp>
#include <reel/prob/sensitivity/propagation.hpp>

namespace reel::prob {

Band Propagation::band(double probability) const { return central_band(outputs, probability); }

Propagation propagate(const Tensor& points, const Tensor& outputs) {
  const SuccessfulRuns runs = without_failures("propagate", points, outputs, 2);
  const auto count = static_cast<double>(runs.outputs.size());
  const Tensor squares = square(runs.outputs - mean(runs.outputs));
  const double sd = std::sqrt(sum(squares).item() / (count - 1));
  const double variance_error = standard_deviation(squares).item() / std::sqrt(count);
  return {.points = runs.points,
          .outputs = runs.outputs,
          .mean = mean(runs.outputs).item(),
          .sd = sd,
          .mean_error = sd / std::sqrt(count),
          .sd_error = sd > 0 ? variance_error / (2 * sd) : 0,
          .failed_runs = runs.failed};
}

Propagation propagate(const Simulator& simulator, const Inputs& inputs, Index runs, Rng& rng) {
  const Tensor points = random_design(inputs, runs, rng);
  return propagate(points, simulator.run(points));
}

Propagation propagate(const Simulator& simulator, const Tensor& mean, const Tensor& covariance,
                      Index runs, Rng& rng) {
  check_design_size("propagate", runs, mean.size());
  const Tensor root = covariance_root(covariance, mean.size());
  const Tensor points = flatten(mean) + matmul(rng.normal({runs, mean.size()}), transpose(root));
  return propagate(points, simulator.run(points));
}

Tensor independent(const Tensor& sds) { return eye(sds.size()) * square(flatten(sds)); }

// By way of the correlations, so that an input of 1e-6 keeps its digits beside one of 1e5.
Tensor covariance_root(const Tensor& covariance, Index inputs) {
  if (covariance.shape() != Shape{inputs, inputs}) {
    fail("covariance", "needs shape [{0}, {0}], got {1}. For a vector of sds, use `independent`.",
         inputs, covariance.shape());
  }
  const Tensor sds = sqrt(sum(covariance * eye(inputs), 1)), units = where(sds > 0, sds, 1);
  const Tensor correlation = covariance / outer(units, units);
  constexpr double slack = 1e-6;
  if (all(is_finite(sds) & (abs(correlation - transpose(correlation)) < slack)).item() == 0)
    fail("covariance", "needs to be finite and symmetric, with no negative variance.");
  const auto [values, vectors] = linalg::eigh(correlation);
  if (min(values).item() < -slack) {
    fail("covariance", "these correlations cannot all hold: their matrix has the eigenvalue {:.3}.",
         min(values).item());
  }
  // The symmetric root, since it does not depend on the signs or order of the eigenvectors.
  return unsqueeze(sds, 1) * matmul(vectors * sqrt(relu(values)), transpose(vectors));
}

}  // namespace reel::prob
