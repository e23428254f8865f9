// A network with far more weights than examples fits their noise. Five remedies are compared with
// none, each with its strength chosen on validation rows, and scored on test rows.
#include <map>
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>

namespace reel::app {
namespace {

constexpr double noise = 0.5;
constexpr DType single = DType::float32;

struct Network {
  Tensor operator()(const Tensor& x, nn::Context& context) const {
    return output(dropout(relu(second(dropout(relu(first(x)), context))), context));
  }
  nn::Linear first, second, output;
  nn::Dropout dropout;
};

Tensor loss(const Network& model, const nn::Examples& batch, nn::Context& context) {
  return nn::mse(model(batch.x, context), batch.y);
}

struct Problem {
  nn::Examples train, validation, test;  // scaled by the training rows' means and spreads
  double unit = 1;                       // of the target
  Strings inputs;
};

// Only the first three of eight inputs matter.
nn::Examples observe(Index rows, Rng& rng) {
  const Tensor x = rng.uniform({rows, 8}, -1, 1);
  const Tensor y = sin(2 * select(x, 1, 0)) + select(x, 1, 1) + abs(select(x, 1, 2));
  return {x, unsqueeze(y + noise * rng.normal({rows}), 1)};
}

Problem problem_for(Demo& demo, Rng& rng) {
  Problem problem{observe(160, rng), observe(80, rng), observe(5000, rng)};
  problem.inputs = {"x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8"};
  if (!demo.data.empty()) {
    const Table table = demo.read_table(demo.data);
    Strings names = table.numeric_names();
    if (names.size() < 2 || table.rows() < 20) {
      fail(table.source(), "needs 20 rows or more, with inputs and then a target, all numbers.");
    }
    demo.say(fmt::format("Predicting '{}' from the other {} numeric columns.", names.back(),
                         names.size() - 1));
    const Tensor target = table.matrix({names.back()});
    names.pop_back();
    const auto [known, test] = nn::hold_out(nn::Examples{table.matrix(names), target}, 0.2, rng);
    const auto [train, validation] = nn::hold_out(known, 0.25, rng);
    problem = {train, validation, test, 1, names};
  }
  const auto spread = [](const Tensor& x) {
    return where(max(x, 0) > min(x, 0), standard_deviation(x, 0), 1);
  };
  const auto [x, y] = nn::Examples(problem.train);
  for (nn::Examples* part : {&problem.train, &problem.validation, &problem.test}) {
    *part = {cast((part->x - mean(x, 0)) / spread(x), single),
             cast((part->y - mean(y, 0)) / spread(y), single)};
  }
  problem.unit = spread(y).item();
  return problem;
}

struct Remedy {
  double l1 = 0, l2 = 0, dropout = 0;
  bool stops_early = false;
  Index members = 1;
};

struct Outcome {
  nn::Ensemble<Network> networks;
  nn::History history;  // of the first
};

Outcome fit_with(Demo& demo, const Problem& problem, const Remedy& remedy) {
  const auto make = [&](Rng& rng) {
    const nn::LinearOptions options{nn::Initialization::he, single};
    return Network{{problem.train.x.shape(1), 64, rng, options},
                   {64, 64, rng, options},
                   {64, 1, rng, options},
                   {remedy.dropout}};
  };
  const auto [networks, histories] =
      nn::train_ensemble(remedy.members, make, loss, problem.train, problem.validation,
                         {.epochs = demo.choose(10, 500, 3000),
                          .batch_size = 32,
                          .learning_rate = 3e-3,
                          .schedule = nn::cosine_decay(),
                          .l1 = remedy.l1,
                          .l2 = remedy.l2,
                          .keep_best = remedy.stops_early,
                          .seed = demo.seed,
                          .monitor = monitor("network")});
  return {networks, histories[0]};
}

void run(Demo& demo) {
  Rng rng = Rng(demo.seed + 1).split();
  const Problem problem = problem_for(demo, rng);
  const auto error = [&](const Outcome& outcome, const nn::Examples& part) {
    return problem.unit * nn::rmse(mean(outcome.networks(part.x), 0), part.y).item();
  };
  const std::vector<std::pair<std::string, std::vector<Remedy>>> remedies{
      {"none", {{}}},
      {"l2", {{.l2 = 1e-3}, {.l2 = 0.01}, {.l2 = 0.03}, {.l2 = 0.1}}},
      {"l1", {{.l1 = 1e-4}, {.l1 = 1e-3}, {.l1 = 3e-3}, {.l1 = 0.01}}},
      {"dropout", {{.dropout = 0.1}, {.dropout = 0.3}, {.dropout = 0.5}, {.dropout = 0.7}}},
      {"early_stopping", {{.stops_early = true}}},
      {"ensemble", {{.members = 8}}}};

  Rows rows;
  Strings names;
  std::vector<double> train_errors, test_errors;
  std::map<std::string, Outcome> chosen;
  for (const auto& [name, candidates] : remedies) {
    Outcome& best = chosen[name];
    double strength = 0;
    for (const Remedy& remedy : candidates) {
      const Outcome outcome = fit_with(demo, problem, remedy);
      if (strength > 0 && error(best, problem.validation) < error(outcome, problem.validation))
        continue;
      best = outcome;
      strength = remedy.l1 + remedy.l2 + remedy.dropout;
    }
    names.push_back(name);
    train_errors.push_back(error(best, problem.train));
    test_errors.push_back(error(best, problem.test));
    rows.push_back(
        {name, strength > 0 ? strength : Value{}, train_errors.back(), test_errors.back()});
    demo.metric(name + "_rmse", test_errors.back(),
                demo.data.empty() ? fmt::format("the noise alone gives {}", noise) : "");
  }

  demo.report.section("Errors");
  demo.report.table("Remedies", {"remedy", "strength", "training RMSE", "test RMSE"}, rows);
  demo.report.plot("Error by remedy", "", "RMSE")
      .bars(names, train_errors, "training")
      .bars(names, test_errors, "test");
  demo.report.section("How they work");
  const nn::History& history = chosen["none"].history;
  demo.report.plot("Early stopping", "epoch", "mean square, scaled")
      .log_x()
      .history(history.train_loss, "training")
      .history(history.validation_loss, "validation")
      .vertical(static_cast<double>(history.best_epoch), "weights kept");
  Plot& weights = demo.report.plot("Weights from each input", "", "length");
  for (const std::string name : {"none", "l2", "l1"}) {
    weights.bars(problem.inputs, norm(chosen[name].networks.members[0].first.weight, 1), name);
  }
  if (demo.data.empty()) weights.caption("Only x1, x2 and x3 matter.");
}

const bool registered = add_demo({
    .name = "regularization",
    .topic = Topic::networks,
    .question = "L2, L1, dropout, early stopping and ensembles against overfitting",
    .data = "a table whose last numeric column is to be predicted from the others",
    .run = run,
});

}  // namespace
}  // namespace reel::app
