// Published answers. The library's are checked here too, because they are read from tables.
#include <nlohmann/json.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/tests/apps/program.hpp>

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

// A linear problem has no `start`.
void check_command(const std::string& name, const Json& problem, const std::string& path,
                   const Json& start) {
  const auto names = problem["parameter_names"].get<app::Strings>();
  app::Strings words{"fit", path, problem["model"].get<std::string>(), "--json", "--no-report"};
  for (std::size_t i = 0; i < start.size(); ++i) {
    words.insert(words.end(), {"--start", names[i] + "=" + start[i].dump()});
  }
  const ProgramResult result = run_reel(words);
  INFO("from ", start.dump());
  CHECK(result.status == 0);
  Tensors values, errors;
  for (const std::string& parameter : names) {
    values.push_back(result.numbers("parameters." + parameter + ".value"));
    errors.push_back(result.numbers("parameters." + parameter + ".sd"));
  }
  check_certified(name, problem, concat(values), concat(errors));
}

}  // namespace

TEST_CASE("NIST's certified values, to 6 digits and their standard errors to 4") {
  const auto path = reference_data("nist/certified.json");
  if (!path) return;
  const Json problems = Json::parse(contents_of(*path));
  for (const auto& item : problems.items()) {
    const std::string& name = item.key();
    const Json& problem = item.value();
    INFO(name);
    const std::string data = reference_data("nist/" + name + ".csv").value();
    check_command(name, problem, data, problem["start1"]);
    if (problem["kind"] != "linear") {
      // With no start, terms that are alike may come in any order, so only the rss is compared.
      const double rss = problem["residual_sum_of_squares"].get<double>();
      const ProgramResult found =
          run_reel({"fit", data, problem["model"].get<std::string>(), "--json", "--no-report"});
      CHECK(found.number("rss") <= rss * (1 + 1e-8) + 1e-20);
      check_command(name, problem, data, problem["start2"]);
      continue;
    }
    const app::Table table = app::read_table(data);
    app::Strings inputs = table.names();
    std::erase(inputs, "y");
    const Index degree = (std::ssize(problem["parameters"]) - 1) / std::ssize(inputs);
    const auto model = fit(prob::LeastSquares{{prob::BasisKind::polynomial, degree}},
                           table.matrix(inputs), table.numbers("y"));
    check_certified(name, problem, model.coefficients(), model.standard_errors());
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
