#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/optim/row_jacobian.hpp>
#include <reel/nn/physics/pinn/terms.hpp>

namespace reel::nn {
namespace {

Tensors columns_of(const Tensor& matrix) { return split(matrix, 1, matrix.shape(1)); }

Tensors weighted_columns(const PinnProblem& problem, const std::vector<Term>& terms,
                         const PinnNetwork& network, const Collocation& batch, std::size_t i) {
  return columns_of(batch.factors[i] *
                    residual_at(problem, terms[i].residual, network, batch.points[i]));
}

}  // namespace

std::vector<Term> terms_of(const PinnProblem& problem) {
  std::vector<Term> terms(1);
  terms[0].residual = problem.residual;
  terms[0].name = "equation";
  for (const Condition& condition : problem.conditions) {
    Term& term = terms.emplace_back();
    static_cast<Condition&>(term) = condition;
    term.kind = TermKind::condition;
    if (term.name.empty()) term.name = fmt::format("condition {}", terms.size() - 1);
  }
  for (const Measurements& data : problem.data) {
    Term& term = terms.emplace_back();
    term.kind = TermKind::data;
    term.residual = [output = data.output](const Tensor& u, const Tensors& x) {
      return slice(u, 1, output, output + 1) - x.back();
    };
    term.weight = data.weight;
    term.name = data.name.empty() ? "data" : data.name;
    term.table = cast(concat({data.points, reshape(data.values, {-1, 1})}, 1), DType::float64);
  }
  return terms;
}

Tensor residual_at(const PinnProblem& problem, const FieldFunction& residual,
                   const PinnNetwork& network, const Tensor& points) {
  const Index rows = points.shape(0);
  Tensors x = columns_of(points);
  if (!problem.unknowns.empty()) {
    const Tensors coefficients = columns_of(network.coefficients(problem.unknowns, rows));
    x.insert(x.begin() + std::ssize(problem.domain), coefficients.begin(), coefficients.end());
  }
  Tape tape;
  x = watch_parameters(tape, x);
  const Tensor output = network(problem.domain, x);
  Tensor values = residual(problem.trial ? problem.trial(output, x) : output, x);
  if (values.rank() != 2 || values.shape(0) != rows || (values.shape(1) == rows && rows > 16)) {
    fail("PINN", "needs a residual of shape [{}, equations], got {}. Did a flat tensor broadcast?",
         rows, values.shape());
  }
  return values;
}

Tensor weighted_residuals(const PinnProblem& problem, const std::vector<Term>& terms,
                          const PinnNetwork& network, const Collocation& batch) {
  Tensors parts;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    parts.push_back(join(weighted_columns(problem, terms, network, batch, i)));
  }
  return join(parts);
}

Linearization linearize(const PinnProblem& problem, const std::vector<Term>& terms,
                        const PinnNetwork& network, const Collocation& batch) {
  Tensors residuals;
  Tensors jacobians;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    Tape tape;
    const PinnNetwork watched = watch_parameters(tape, network);
    for (const Tensor& column : weighted_columns(problem, terms, watched, batch, i)) {
      residuals.push_back(column);
      jacobians.push_back(row_jacobian(tape, column, parameters(watched)));
    }
  }
  return {join(residuals), concat(jacobians)};
}

Tensor root_mean_square(const Tensor& residual) { return sqrt(mean(square(residual), 0)); }

}  // namespace reel::nn
