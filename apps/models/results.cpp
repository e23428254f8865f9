#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/models/results.hpp>
#include <reel/apps/table/first_where.hpp>
#include <reel/engine/ops.hpp>
#include <set>

namespace reel::app {
namespace {

struct Sheet {
  Strings names;
  std::vector<CsvColumn> columns;
  std::set<std::string> taken;

  void add(const std::string& name, CsvColumn column) {
    std::string free = name;
    for (int number = 2; !taken.insert(free).second; ++number) {
      free = fmt::format("{}_{}", name, number);
    }
    names.push_back(free);
    columns.push_back(std::move(column));
  }
};

// Columns that the model does not read go as text, so that a fault in one does no harm.
Sheet copy_of(const Table& table, const Columns& inputs) {
  std::set<std::string> numeric;
  for (const Column& input : inputs) {
    if (!input.is_category()) numeric.insert(table.exact_name(input.name));
  }
  const Strings names = table.names();
  const std::multiset<std::string> all(names.begin(), names.end());
  Sheet sheet;
  for (const std::string& name : names) {
    if (all.count(name) > 1) continue;  // it cannot be asked for
    sheet.add(name, numeric.contains(name) ? CsvColumn(table.numbers(name)) : table.text(name));
  }
  return sheet;
}

void add_prediction(Sheet& sheet, const prob::Prediction& prediction, const Column& target) {
  if (target.is_category()) {
    sheet.add("prediction", labels_of(argmax(prediction.mean), target));
    for (Index code = 0; const std::string& label : target.labels) {
      sheet.add("p_" + label, select(prediction.mean, 1, code++));
    }
    return;
  }
  sheet.add("prediction", prediction.mean);
  sheet.add("prediction_sd", prediction.sd());
  sheet.add("model_sd", sqrt(prediction.model_variance));
}

Index count_of(const Tensor& flags) {
  return static_cast<Index>(sum(cast(flags, DType::int64)).item());
}

// "cars.csv, line 7"
std::string place_of(const Table& table, Index row, const std::string& any_column) {
  const std::string cell = table.where(row, any_column);
  return cell.substr(0, cell.find(", column ", table.source().size()));
}

}  // namespace

Strings labels_of(const Tensor& codes, const Column& column) {
  Strings labels;
  for (const Index code : codes.to_vector<Index>()) labels.push_back(column.labels.at(code));
  return labels;
}

Outcome write_outcome(Session& session, const SavedModel& model, const Table& table,
                      const std::string& file) {
  Outcome outcome = model(encode(table, model.inputs));
  Sheet sheet = copy_of(table, model.inputs);
  if (const Tensor& mean = outcome.prediction.mean; mean.defined()) {
    add_prediction(sheet, outcome.prediction, model.target);
    const Tensor bad = any(reshape(!is_finite(mean), {table.rows(), -1}), 1);
    if (const auto row = first_where(bad); row && !model.inputs.empty()) {
      session.distrust(fmt::format("The prediction is not finite in {} of the rows, first at {}.",
                                   count_of(bad), place_of(table, *row, model.inputs[0].name)));
    }
  }
  for (Index i = 0; outcome.scores.defined() && i < outcome.scores.shape(1); ++i) {
    sheet.add(fmt::format("pc{}", i + 1), select(outcome.scores, 1, i));
  }
  if (outcome.cluster.defined()) sheet.add("cluster", outcome.cluster);
  if (outcome.membership.defined()) sheet.add("probability", outcome.membership);
  if (outcome.outlier_score.defined()) sheet.add("outlier_score", outcome.outlier_score);
  const std::string path = session.output_path(file);
  write_csv(path, sheet.names, sheet.columns);
  session.print(fmt::format("Each row of {} with its result: {}", table.source(), path));
  return outcome;
}

void warn_of_extrapolation(Session& session, const SavedModel& model, const Table& table) {
  Strings faults;
  for (const Column& input : model.inputs) {
    if (input.is_category() || faults.size() == 3) continue;
    const Tensor values = table.numbers(input.name);
    const double margin = 0.1 * (input.high - input.low);
    const Index count = count_of((values < input.low - margin) | (values > input.high + margin));
    if (count == 0) continue;
    faults.push_back(fmt::format("'{}' is well outside {:g} to {:g} in {} of the rows", input.name,
                                 input.low, input.high, count));
  }
  if (faults.empty()) return;
  session.warn(fmt::format("{} goes beyond the data that the model was fitted to: {}.",
                           table.source(), fmt::join(faults, "; ")));
}

void show_scores(Session& session, const std::string& key, const Column& target,
                 const prob::Prediction& prediction, const Tensor& y, const std::string& beside) {
  if (target.is_category()) {
    const Tensor given = gather_along(prediction.mean, unsqueeze(y, 1), 1);
    session.figure({key, "accuracy"}, mean(cast(argmax(prediction.mean) == y, DType::float64)),
                   beside);
    session.figure({key, "log_likelihood"}, mean(log(given)), "mean per row");
    return;
  }
  session.figure({key, "rmse"}, rmse(prediction, y), beside);
  session.figure({key, "log_likelihood"}, log_likelihood(prediction, y), "mean per row");
  session.figure({key, "coverage95"}, coverage(prediction, y), "share within the 95% band");
}

void show_outliers(Session& session, const Inputs& inputs, const Tensor& scores,
                   const std::string& meaning) {
  Rows rows;
  for (const Index row : slice(argsort(-scores), 0, 0, 5).to_vector<Index>()) {
    rows.push_back({place_of(inputs.table, row, inputs.columns[0].name), scores.at({row})});
  }
  session.table("Most unusual rows", {"row", "outlier score"}, std::move(rows));
  session.say(fmt::format("The score is {}. Its median is {:.3g}.", meaning,
                          sort(scores).at({scores.size() / 2})));
}

}  // namespace reel::app
