// A small residual means a small error only if the problem pins its solution down. Near the
// solution, a change dr of the residuals moves the parameters by -inverse(J'J) J' dr, and that says
// both how much errors are amplified and how well the data determines each unknown.
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/nn/physics/pinn/assess.hpp>
#include <reel/nn/physics/pinn/sampling.hpp>

namespace reel::nn {
namespace {

// Beyond this, a field or an unknown can change by its own size at next to no cost in the loss.
constexpr double most_amplification = 1e4;
constexpr Index probe_points = 400;
constexpr int power_iterations = 6;

Tensor nearly_undamped_factor(const Tensor& jacobian) {
  for (double damping = 1e-12;; damping *= 30) {
    try {
      return damped_factor(jacobian, damping);
    } catch (const NumericalError&) {
      if (damping > 1) throw;
    }
  }
}

// The largest |du| / |dr| is the root of the largest eigenvalue of U inverse(J'J) U', where U is
// the Jacobian of the fields.
double amplification_of(const PinnSolution& solution, const Tensor& factor, Rng& rng) {
  const PinnProblem& problem = solution.problem;
  std::vector<Term> fields(1);
  fields[0].residual = [](const Tensor& u, const Tensors& /*x*/) { return u; };
  const Collocation batch{{draw_points(problem, fields[0], problem.domain, probe_points, rng)},
                          {1 / (std::sqrt(probe_points) * solution.network.scale)}};
  const Tensor u = linearize(problem, fields, solution.network, batch).jacobian;
  Tensor shape = rng.normal({u.shape(0)});
  for (int i = 0; i < power_iterations; ++i) {
    shape = matmul(u, linalg::cholesky_solve(factor, matmul(shape / norm(shape), u)));
  }
  return std::sqrt(norm(shape).item());
}

// Only the data's residuals are noisy, so the variance is a sum over the data of (influence times
// scatter)^2.
void estimate_unknown(PinnSolution& solution, Index k, const PinnLoss& loss,
                      const Linearization& fit, const Tensor& factor) {
  const Index size = factor.shape(0);
  const Index place = size - std::ssize(solution.unknowns) + k;  // they are the last parameters
  const Tensor row = linalg::cholesky_solve(factor, flatten(one_hot(indices({place}), size)));
  if (std::sqrt(row.at({place})) > most_amplification) {
    const std::vector<std::string>& names = solution.problem.unknown_names;
    solution.doubts.push_back(
        fmt::format("The data does not determine '{}': other values fit as well.",
                    k < std::ssize(names) ? names[k] : fmt::format("unknown {}", k + 1)));
    return;
  }
  const Tensor influence = matmul(fit.jacobian, row);
  Tensor variance = scalar(0);
  for (std::size_t i = 0; i < loss.terms().size(); ++i) {
    if (loss.terms()[i].kind != TermKind::data) continue;
    variance +=
        mean(square(loss.part_of(fit.residuals, i))) * sum(square(loss.part_of(influence, i)));
  }
  solution.unknowns[k].sd = std::sqrt(variance.item()) * solution.network.unknown_scale.at({k});
}

}  // namespace

void assess(PinnSolution& solution, const PinnLoss& loss, double trusted, Rng& rng) {
  const PinnProblem& problem = solution.problem;
  for (std::size_t i = 0; i < loss.terms().size(); ++i) {
    for (const TermResidual& term : loss.measure(solution.network, i, rng)) {
      solution.residuals.push_back(term);
      if (!std::isfinite(term.relative)) {
        solution.doubts.push_back(fmt::format("The residual of '{}' is not finite.", term.name));
      } else if (term.relative > trusted && term.kind != TermKind::data) {
        solution.doubts.push_back(
            fmt::format("'{}' is not met: its relative residual is {:.1e}, above {:g}.", term.name,
                        term.relative, trusted));
      }
    }
  }
  if (!problem.unknowns.empty()) {
    for (const double value : solution.network.coefficients(problem.unknowns, 1).to_vector()) {
      solution.unknowns.push_back({value, INFINITY});
    }
  }

  const Linearization fit = loss.linearized(solution.network);
  if (!std::isfinite((sum(fit.residuals) + sum(fit.jacobian)).item())) {
    solution.amplification = NAN;
    solution.doubts.emplace_back("Training stopped, as the loss or its slope is not finite.");
    return;
  }
  const Tensor factor = nearly_undamped_factor(fit.jacobian);
  for (Index k = 0; k < std::ssize(solution.unknowns); ++k) {
    estimate_unknown(solution, k, loss, fit, factor);
  }
  solution.amplification = amplification_of(solution, factor, rng);
  // Scattered data always leaves some freedom between and beyond its points.
  if (solution.amplification > most_amplification && problem.data.empty()) {
    solution.doubts.emplace_back(
        "Other solutions fit about as well as this one. Is a condition missing?");
  }
}

}  // namespace reel::nn
