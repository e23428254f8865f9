// The library against published answers. These live here because they read tables and formulas.
#include <nlohmann/json.hpp>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/formula/parser.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/prob/regression/nonlinear.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using Json = nlohmann::json;

Tensor numbers_in(const Json& list) { return tensor(list.get<std::vector<double>>()); }

// The fewest correct digits; for a certified 0, the fewest zeros after the point.
double digits(const Tensor& found, const Json& list) {
  const Tensor certified = numbers_in(list);
  const Tensor error = abs(found - certified) / where(certified == 0, 1.0, abs(certified));
  return (-log(max(error)) / log(scalar(10))).item();
}

void check_certified(const std::string& name, const Json& problem, const Tensor& values,
                     const Tensor& standard_errors) {
  CHECK(digits(values, problem["parameters"]) >= 6);
  // Lanczos1's residuals are as small as rounding, so float64 cannot give their size.
  if (name != "Lanczos1") CHECK(digits(standard_errors, problem["standard_deviations"]) >= 4);
}

prob::NonlinearReport fit_formula(const Json& problem, const app::Table& table,
                                  const Tensor& start) {
  const app::Statement model = app::parse_statement(problem["model"].get<std::string>());
  const auto residuals = [&](const Tensor& values) {
    app::Scope scope;
    for (const std::string& column : table.names()) scope.values[column] = table.numbers(column);
    for (Index i = 0; const Json& name : problem["parameter_names"]) {
      scope.values[name.get<std::string>()] = select(values, 0, i++);
    }
    return evaluate(model.right, scope) - evaluate(model.left, scope);
  };
  return prob::least_squares(residuals, start).report;
}

}  // namespace

TEST_CASE("NIST's certified values, to 6 digits and their standard errors to 4") {
  const auto path = reference_data("nist/certified.json");
  if (!path) return;
  const Json problems = Json::parse(contents_of(*path));
  for (const auto& item : problems.items()) {
    const std::string name = item.key();
    const Json& problem = item.value();
    INFO(name);
    const app::Table table = app::read_table(reference_data("nist/" + name + ".csv").value());
    const Index count = std::ssize(problem["parameters"]);
    Tensors starts{zeros({count}), ones({count})};
    if (problem["kind"] == "linear") {
      app::Strings inputs = table.names();
      std::erase(inputs, "y");
      const prob::Basis basis{prob::BasisKind::polynomial, (count - 1) / std::ssize(inputs)};
      const auto model = fit(prob::LeastSquares{basis}, table.matrix(inputs), table.numbers("y"));
      check_certified(name, problem, model.coefficients(), model.standard_errors());
    } else {
      starts = {numbers_in(problem["start1"]), numbers_in(problem["start2"])};
    }
    for (const Tensor& start : starts) {
      const prob::NonlinearReport report = fit_formula(problem, table, start);
      INFO("from ", to_string(start), ": ", report.iterations, " steps, ", report.attempts,
           " attempts");
      CHECK(report.converged());
      check_certified(name, problem, report.values, report.standard_errors);
    }
  }
}

TEST_CASE("the iris flowers' explained variance ratios") {
  const auto path = reference_data("tables/iris.csv");
  if (!path) return;
  const app::Table table = app::read_table(*path);
  const auto model = fit(prob::Pca{.components = 2}, table.matrix(table.numeric_names()));
  CHECK(close(model.explained_variance_ratio(), tensor({0.92461872, 0.05306648}), 5e-9));
}

}  // namespace reel::testing
