#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/models/formula_model.hpp>
#include <reel/apps/table/first_where.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/nonlinear.hpp>

namespace reel::app {
namespace {

constexpr std::size_t most_parameters = 200;

bool is_summary(const Formula& part) {
  return part.kind == Formula::Kind::index ||
         (part.kind == Formula::Kind::call && (part.name == "sum" || part.name == "mean"));
}

Scope scope_with_summaries(const FormulaModel& model) {
  return {.resolve = [names = model.summaries, values = model.summary_values](const Formula& part) {
    if (!is_summary(part)) return Tensor{};
    const auto found = std::ranges::find(names, part.span.text());
    return found == names.end() ? Tensor{} : scalar(values.at(found - names.begin()));
  }};
}

}  // namespace

FormulaModel read_equation(const std::string& equation, const Table& table, const Strings& given) {
  const Statement statement = parse_statement(equation);
  if (statement.relation == Statement::Relation::none) {
    statement.left.span.refuse("this needs a left side, as in y = a + b*x.");
  }
  const Strings left = statement.left.names();
  const Strings right = statement.right.names();
  const auto is_typed = [&](const std::string& name) {
    return std::ranges::count(left, name) + std::ranges::count(right, name) > 0;
  };
  // In A*exp(-t/T), T is no other spelling of the column t.
  const auto is_column = [&](const std::string& name) {
    if (!table.has(name)) return false;
    const std::string& exact = table.exact_name(name);
    return exact == name || (!is_typed(exact) && std::ranges::count(given, name) == 0);
  };

  FormulaModel model{.equation = equation, .outputs = left};
  if (left.empty()) statement.left.span.refuse("the left side needs a column of the table.");
  for (const std::string& name : left) {
    if (is_column(name)) continue;
    statement.left.span.refuse(
        fmt::format("'{}' is not a column of {}, and parameters belong on the right side.{}", name,
                    table.source(), did_you_mean(name, table.names())));
  }
  for (const std::string& name : right) {
    (is_column(name) ? model.variables : model.parameters).push_back(name);
  }
  if (model.parameters.empty()) {
    statement.right.span.refuse("there is no parameter to fit: every name here is a column.");
  }
  if (model.parameters.size() > most_parameters) {
    fail("formula", "has {} parameters, and the limit is {}.", model.parameters.size(),
         most_parameters);
  }
  return model;
}

void FormulaModel::fix_summaries(const Table& table) {
  const auto fix = [&](const Formula& part) {
    if (!is_summary(part)) return;
    Scope scope;
    for (const std::string& name : part.names()) {
      if (std::ranges::count(parameters, name) > 0) {
        part.span.refuse(fmt::format("only columns can stand here, and '{}' is none.", name));
      }
      scope.values[name] = table.numbers(name);
    }
    const Tensor value = evaluate(part, scope);
    if (value.size() != 1) part.span.refuse("an index must be one number, as in x[1].");
    summaries.push_back(part.span.text());
    summary_values.push_back(value.item());
  };
  const Statement statement = parse_statement(equation);
  statement.left.walk(fix);
  statement.right.walk(fix);
}

Tensor FormulaModel::observed(const Table& table) const {
  Scope scope = scope_with_summaries(*this);
  for (const std::string& name : outputs) scope.values[name] = table.numbers(name);
  const Formula left = parse_statement(equation).left;
  Tensor values = prob::per_row(evaluate(left, scope), table.rows());
  if (const auto row = first_where(!is_finite(values))) {
    fail(table.where(*row, outputs[0]), "{} is not a finite number in this row.", left.span.text());
  }
  return values;
}

std::function<Tensor(const Tensor&)> FormulaModel::curve(const Tensor& x) const {
  Scope data = scope_with_summaries(*this);
  for (Index i = 0; i < std::ssize(variables); ++i) {
    data.values[variables[i]] = dense(select(x, 1, i));
  }
  return [data, right = parse_statement(equation).right, names = parameters,
          rows = x.shape(0)](const Tensor& values) {
    Scope scope = data;
    for (Index i = 0; i < std::ssize(names); ++i) scope.values[names[i]] = select(values, 0, i);
    return prob::per_row(evaluate(right, scope), rows);
  };
}

prob::Prediction FormulaModel::predict(const Tensor& x) const {
  return prob::predict_linearised(curve(x), report);
}

}  // namespace reel::app
