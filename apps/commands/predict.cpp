// reel predict: a saved model on new rows.
#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/models/results.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

constexpr Index rows_printed = 10;

// The main results of each row, for JSON and for a first look.
struct Answers {
  Session& session;
  Strings header{"row"};
  Rows rows;

  template <class List>
  void show(const std::string& name, const List& values) {
    header.push_back(name);
    for (Index row = 0; row < std::min(rows_printed, std::ssize(values)); ++row) {
      if (row == std::ssize(rows)) rows.push_back({row + 1});
      rows[row].emplace_back(values[row]);
    }
  }
  void add(const char* key, const std::string& name, const Tensor& values) {
    if (!values.defined()) return;
    session.set(key, values);
    show(name, slice(values, 0, 0, rows_printed).to_vector());
  }
};

void show_outcome(Session& session, const Column& target, const Outcome& outcome) {
  const prob::Prediction& prediction = outcome.prediction;
  Answers answers{session};
  if (target.is_category()) {
    const Tensor codes = argmax(prediction.mean);
    const Strings labels = labels_of(codes, target);
    session.set("predictions", labels);
    session.set("classes", target.labels);
    session.set("probabilities", prediction.mean);
    answers.show(target.name, labels);
    answers.add("probability", "probability", max(prediction.mean, 1));
    answers.add("sd", "its sd",
                sqrt(flatten(gather_along(prediction.model_variance, unsqueeze(codes, 1), 1))));
  } else if (prediction.mean.defined()) {
    answers.add("predictions", target.name, prediction.mean);
    answers.add("sd", "sd with noise", prediction.sd());
    answers.add("model_sd", "sd of the model", sqrt(prediction.model_variance));
  } else if (outcome.scores.defined()) {
    session.set("predictions", outcome.scores);
    for (Index i = 0; i < std::min<Index>(outcome.scores.shape(1), 5); ++i) {
      answers.show(fmt::format("pc{}", i + 1), select(outcome.scores, 1, i).to_vector());
    }
  }
  answers.add("predictions", "cluster", outcome.cluster);
  answers.add("probability", "probability", outcome.membership);
  answers.add("outlier_scores", "outlier score", outcome.outlier_score);
  session.table("First rows", std::move(answers.header), std::move(answers.rows));
}

// Against the only input, or else the row number.
void plot_numbers(Session& session, const SavedModel& model, const Table& table,
                  const prob::Prediction& prediction) {
  const bool by_input = model.inputs.size() == 1 && !model.inputs[0].is_category();
  const Tensor x = by_input ? table.numbers(model.inputs[0].name) : arange(table.rows()) + 1;
  session.report
      .plot("Predicted values", by_input ? model.inputs[0].name : "row", model.target.name)
      .error_bars(x, prediction.mean, prediction.band().upper - prediction.mean)
      .caption("A bar holds a new observation with probability 95%.");
}

// The target is not needed, so a fault in it costs only the scores.
void score_if_known(Session& session, const SavedModel& model, const Table& table,
                    const prob::Prediction& prediction) {
  const auto is_there = [&](const std::string& name) { return table.has(name); };
  if (!std::ranges::all_of(model.target_columns(), is_there)) return;
  Tensor y;
  try {
    y = model.observed(table);
  } catch (const MissingValue&) {
    session.say("The predictions are not scored, since some values of the target are missing.");
    return;
  } catch (const Error& error) {
    session.warn(fmt::format("The predictions are not scored. {}", error.what()));
    return;
  }
  show_scores(session, "test", model.target, prediction, y, "against the table's own values");
  plot_errors(session, "these rows", model.target, prediction, y);
}

struct Predict : Command {
  std::string model_path, data;
  bool drop_missing = false;

  Options options() override {
    return {Option("MODEL", model_path, "The model.safetensors of a fit").input().required(),
            Option("DATA", data, "The table; - for standard input").input().required(),
            drop_missing_option(drop_missing)};
  }

  void run(Session& session) override {
    const SavedModel model = load_model(model_path);
    const Strings inputs = names_of(model.inputs);
    session.note_input(model_path,
                       fmt::format("a model of kind {}, from {} to {}.", model.kind(),
                                   inputs.size() > 12 ? fmt::format("{} columns", inputs.size())
                                                      : to_string(Value(inputs)),
                                   model.target.name.empty() ? "scores" : model.target.name));
    const Table table = without_gaps(session, session.read_table(data), inputs, drop_missing);
    session.figure("rows", table.rows());
    const Outcome outcome = write_outcome(session, model, table, "predictions.csv");
    warn_of_extrapolation(session, model, table);
    show_outcome(session, model.target, outcome);
    if (!outcome.prediction.mean.defined()) return;
    if (!model.target.is_category()) plot_numbers(session, model, table, outcome.prediction);
    score_if_known(session, model, table, outcome.prediction);
  }
};

const bool registered = add_command<Predict>({
    .name = "predict",
    .summary = "Apply a saved model to new rows",
    .example = "reel predict reel-out/regress/model.safetensors apps/examples/houses_for_sale.csv",
    .details = "It takes the model of fit, regress, gp, train, pca or cluster. Columns are matched "
               "by name.\nIf the table has the target too, the predictions are scored.",
});

}  // namespace
}  // namespace reel::app
