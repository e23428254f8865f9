#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/models/results.hpp>
#include <reel/apps/models/supervised.hpp>
#include <reel/apps/table/labels.hpp>

namespace reel::app {

Options Supervised::options() {
  Options all = input_.options();
  all.insert(all.begin() + 1,
             Option("--target", target_, "The column to predict").required().called("COLUMN"));
  all.emplace_back("--categories", input_.categories, "Inputs whose numbers stand for categories");
  all.emplace_back("--keep-labels", input_.keep_labels, keep_labels_help);
  all.push_back(Option("--test", test_, "A table to score the model on").input().called("DATA"));
  for (Option& option : own_options()) all.push_back(std::move(option));
  return all;
}

void Supervised::run(Session& session) {
  if (target_.empty()) fail("--target", "needs the name of a column.");
  const auto [table, inputs, x] = input_.read(session, target_);
  const Column target = describe_column(table, target_, classifies(table.is_text(target_)));
  if (target.is_category() ? target.width() == 0 : target.low == target.high) {
    fail(table.source(), "the target '{}' is the same in every row.", target.name);
  }
  const Tensor y = values_in(table, target);
  if (target.width() > std::max<Index>(table.rows() / 2, 2)) {
    fail(table.source(),
         "the target '{}' has {} different values in {} rows: too many for classes.", target.name,
         target.labels.size(), table.rows());
  }
  if (target.is_category()) {
    session.set("classes", target.labels);
    input_.check_labels(session, table, target);
  }

  // A fault in the test table must show before the work, not after it.
  std::optional<Table> test;
  Tensor test_y;
  if (!test_.empty()) {
    Strings used = names_of(inputs);
    used.push_back(target.name);
    test = without_gaps(session, session.read_table(test_), used, input_.drop_missing);
    encode(*test, inputs);
    test_y = values_in(*test, target);
  }

  Result result = fit_to(session, {inputs, target, x, y});
  const SavedModel model{inputs, target, std::move(result.fitted)};
  const prob::Prediction own = write_outcome(session, model, table, "fitted.csv").prediction;
  plot_effects(session, model, x, y);
  if (result.held_out.mean.defined()) {
    show_scores(session, "held_out", target, result.held_out, result.held_out_y,
                result.held_out_method);
    plot_errors(session, "held-out rows", target, result.held_out, result.held_out_y);
  } else {
    show_scores(session, "training", target, own, y, "on the rows that were fitted");
    plot_errors(session, "training rows", target, own, y);
  }
  if (test) {
    warn_of_extrapolation(session, model, *test);
    const Outcome outcome = write_outcome(session, model, *test, "test.csv");
    show_scores(session, "test", target, outcome.prediction, test_y,
                fmt::format("on {} rows", test->rows()));
    plot_errors(session, "test rows", target, outcome.prediction, test_y);
  }
  save_model(session, model);
}

}  // namespace reel::app
