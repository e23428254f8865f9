// reel fit: least squares for a typed equation.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/models/results.hpp>
#include <reel/apps/models/start_search.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

// A name that is no column silently becomes a parameter, so the reading is always said.
void explain_names(Session& session, const FormulaModel& formula, const Table& table) {
  Strings unused = table.names();
  for (const Strings* names : {&formula.outputs, &formula.variables}) {
    for (const std::string& name : *names) {
      const std::string& exact = table.exact_name(name);
      std::erase(unused, exact);
      if (exact != name) session.say(fmt::format("Took '{}' as the column '{}'.", name, exact));
    }
  }
  for (const std::string& name : formula.parameters) {
    const auto near = name.size() > 3 ? nearest_name(name, unused) : std::nullopt;
    if (!near) continue;
    session.warn(fmt::format("'{}' is taken as a parameter. Is it the column '{}'?", name, *near));
  }
  if (formula.variables.empty()) {
    session.warn("The right side uses no column, so it is the same in every row.");
  }
}

void show_parameters(Session& session, const FormulaModel& formula) {
  const prob::NonlinearReport& report = formula.report;
  Rows rows;
  Strings undetermined;
  for (Index i = 0; const std::string& name : formula.parameters) {
    const double value = report.values.at({i});
    const double sd = report.standard_errors.at({i});
    if (report.undetermined.at({i++}) != 0) undetermined.push_back(name);
    session.set({"parameters", name, "value"}, value);
    session.set({"parameters", name, "sd"}, sd);
    rows.push_back({name, value, sd});
  }
  session.table("Parameters", {"name", "value", "sd"}, std::move(rows));
  session.set("undetermined", undetermined);
  if (!undetermined.empty()) {
    session.distrust(fmt::format(
        "The data cannot determine {}: other values fit just as well. Put a number in place of "
        "one, or give another --start.",
        fmt::join(undetermined, ", ")));
  } else if (formula.parameters.size() > 1) {
    const Tensor correlation =
        report.covariance() / report.standard_errors / unsqueeze(report.standard_errors, 1);
    Strings header = formula.parameters;
    header.insert(header.begin(), "name");
    Rows lines;
    for (Index i = 0; const std::string& name : formula.parameters) {
      const std::vector<double> line = select(correlation, 0, i++).to_vector();
      lines.emplace_back(line.begin(), line.end());
      lines.back().insert(lines.back().begin(), name);
    }
    session.report.table("Correlations", std::move(header), std::move(lines));
  }
}

// Independent errors, in the order of an input, correlate with their neighbours by about
// 1 / sqrt(rows). A curve that misses something leaves far more.
std::optional<std::string> pattern_in(const FormulaModel& formula, const Points& points,
                                      const Tensor& errors) {
  if (norm(errors).item() < 1e-10 * norm(points.y / points.sigma).item()) return {};
  const double chance = 1 / std::sqrt(static_cast<double>(errors.size()));
  for (Index i = 0; i < std::ssize(formula.variables); ++i) {
    const Tensor sorted = gather(errors, argsort(select(points.x, 1, i)));
    const double correlation =
        (dot(slice(sorted, 0, 0, -1), slice(sorted, 0, 1, to_end)) / dot(sorted, sorted)).item();
    if (correlation > std::max(3.3 * chance, 0.1)) {
      return fmt::format(
          "The residuals follow a pattern along '{}': neighbours correlate by {:.2f}.",
          formula.variables[i], correlation);
    }
  }
  return {};
}

void judge_residuals(Session& session, const FormulaModel& formula, const Points& points,
                     const Tensor& errors, bool is_confirmed) {
  if (!formula.report.converged()) return;
  const std::optional<std::string> pattern = pattern_in(formula, points, errors);
  const std::string lone =
      "Only one of many starts led to this minimum, so there may be a better one. Look at the "
      "residuals, or give --start.";
  if (pattern && !is_confirmed) {
    session.distrust(*pattern + ' ' + lone);
  } else if (pattern) {
    session.warn(*pattern +
                 " The equation misses something, or another --start fits better. The sds take "
                 "errors to be independent, and so are too small.");
  } else if (!is_confirmed) {
    session.warn(lone);
  }
}

struct Fit : Command {
  std::string data, equation, sigma;
  Assignments start;
  bool drop_missing = false;

  Options options() override {
    return {
        Option("DATA", data, "The table; - for standard input").input().required(),
        Option("EQUATION", equation, "Names that are not columns are parameters").required(),
        Option("--start", start, "Starting values. Those not given are searched for"),
        Option("--sigma", sigma, "A column with each row's known error (one sd)").called("COLUMN"),
        drop_missing_option(drop_missing)};
  }

  Tensor errors_in(const Table& table) const {
    if (sigma.empty()) return ones({table.rows()});
    Tensor errors = table.numbers(sigma);
    if (min(errors).item() <= 0) {
      fail(table.where(static_cast<Index>(argmin(errors).item()), sigma),
           "an error must be above 0.");
    }
    return errors;
  }

  // NaN for those that are not given.
  Tensor given_values(const FormulaModel& formula) const {
    std::vector<double> values(formula.parameters.size(), NAN);
    for (const auto& [name, value] : start) {
      const auto found = std::ranges::find(formula.parameters, name);
      if (found == formula.parameters.end()) {
        fail("--start", "'{}' is not a parameter.{} The parameters are {}.", name,
             did_you_mean(name, formula.parameters),
             fmt::to_string(fmt::join(formula.parameters, ", ")));
      }
      values[found - formula.parameters.begin()] = value;
    }
    return tensor(values);
  }

  void judge(Session& session, const prob::NonlinearReport& report) const {
    const auto spare = static_cast<double>(report.degrees_of_freedom);
    session.figure("rss", report.rss, sigma.empty() ? "residual sum of squares" : "chi-square");
    session.figure("degrees_of_freedom", report.degrees_of_freedom);
    if (sigma.empty()) {
      session.figure("residual_sd", std::sqrt(report.noise_variance));
      if (spare == 0) session.warn("With no rows to spare, the errors cannot be estimated.");
    } else {
      session.figure("reduced_chi_square", report.rss / spare, "near 1 if the errors are right");
      if (spare > 0 && report.rss > spare + 5 * std::sqrt(2 * spare)) {
        session.warn("The scatter is more than --sigma explains, so the sds are too small.");
      }
    }
    session.figure("converged", report.converged());
    if (!report.converged()) {
      session.distrust("The search did not reach a minimum. Give a --start nearer to the answer.");
    }
  }

  void run(Session& session) override {
    const Table whole = session.read_table(data);
    Strings given;
    for (const auto& assignment : start) given.push_back(assignment.first);
    FormulaModel formula = read_equation(equation, whole, given);
    explain_names(session, formula, whole);
    Strings used = formula.variables;
    used.insert(used.end(), formula.outputs.begin(), formula.outputs.end());
    if (!sigma.empty()) used.push_back(sigma);
    const Table table = without_gaps(session, whole, used, drop_missing);
    session.figure("rows", table.rows());
    formula.fix_summaries(table);
    SavedModel model{.target = {parse_statement(equation).left.span.text()}};
    for (const std::string& name : formula.variables) {
      model.inputs.push_back(describe_column(table, name));
    }
    const Points points{encode(table, model.inputs), formula.observed(table), errors_in(table)};

    prob::NonlinearOptions options{
        .monitor = [](Index steps, double rss) { return Session::progress(steps, 0, "rss", rss); }};
    if (!sigma.empty()) options.noise_variance = 1;
    const auto [first, is_confirmed] =
        search_start(formula, points, given_values(formula), session.seed);
    const prob::Residuals residuals = points.residuals(formula);
    formula.report = prob::levenberg_marquardt(residuals, first, options);
    if (formula.report.stop == nn::Stop::bad_start) {
      const Tensor row = argmin(is_finite(formula.curve(points.x)(first)));
      fail(table.where(static_cast<Index>(row.item()), used[0]),
           "the right side or its slope is not finite at the starting values. Check the row and "
           "the equation, or give another --start.");
    }
    show_parameters(session, formula);
    judge(session, formula.report);
    judge_residuals(session, formula, points, residuals.values(formula.report.values),
                    is_confirmed);
    if (!sigma.empty()) formula.report.noise_variance = mean(square(points.sigma)).item();

    model.fitted = std::move(formula);
    const Outcome outcome = write_outcome(session, model, table, "fitted.csv");
    plot_effects(session, model, points.x, points.y);
    plot_errors(session, "training rows", model.target, outcome.prediction, points.y);
    save_model(session, model);
  }
};

const bool registered = add_command<Fit>({
    .name = "fit",
    .summary = "Fit an equation to a table, by least squares",
    .example = "reel fit apps/examples/cooling.csv \"temperature = room + rise*exp(-minutes/tau)\"",
    .details = "The left side may be an expression, such as log(y). Put backticks around a name "
               "with spaces.\nThe minimum is local: if the curve misses the data, give --start "
               "a=1,b=2.",
});

}  // namespace
}  // namespace reel::app
