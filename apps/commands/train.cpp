// reel train: an ensemble of neural networks.
#include <fmt/format.h>

#include <reel/apps/models/supervised.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {
namespace {

void show_training(Session& session, const prob::EnsembleModel& model, bool has_classes) {
  Plot& plot = session.report.plot("Training", "epoch",
                                   has_classes ? "cross-entropy" : "squared error / variance");
  Rows rows;
  for (const nn::History& history : model.histories) {
    if (history.best_epoch == 0) continue;
    plot.history(history.train_loss, rows.empty() ? "training rows" : "").colour(0);
    plot.history(history.validation_loss, rows.empty() ? "held-out rows" : "").colour(1);
    rows.push_back(
        {rows.size() + 1, history.epochs(), history.best_epoch, history.best_validation_loss()});
  }
  plot.log_x().log_y().caption("Each member keeps the weights of its best epoch.");
  session.table("Members", {"member", "epochs", "best epoch", "held-out loss"}, std::move(rows));
}

class Train : public Supervised {
  std::string task_;
  std::optional<Index> epochs_;
  prob::NetworkEnsemble method_;

  Options own_options() override {
    return {
        Option("--task", task_, "Default: classify if the target is text")
            .one_of({"regress", "classify"}),
        Option("--members", method_.members, "How many networks").within(2, 100),
        Option("--hidden", method_.hidden, "The widths of their hidden layers").within(1, 4096),
        Option("--epochs", epochs_, "At most. Default: about 4,000 steps").within(1, 1e7),
        Option("--learning-rate", method_.learning_rate, "Adam's, at its peak").within(0, 1),
        Option("--weight-decay", method_.weight_decay, "More gives a smoother fit").within(0, 10),
    };
  }

  bool classifies(bool target_is_text) const override {
    if (target_is_text && task_ == "regress") {
      fail("--task", "regress needs numbers, but the target is text.");
    }
    return target_is_text || task_ == "classify";
  }

  Result fit_to(Session& session, const Data& data) override {
    if (data.y.size() < prob::NetworkEnsemble::least_rows) {
      fail("train", "needs {} rows or more, got {}. `reel gp` and `reel regress` take fewer.",
           prob::NetworkEnsemble::least_rows, data.y.size());
    }
    const bool has_classes = data.target.is_category();
    if (task_.empty() && !has_classes && data.target.high - data.target.low < 10 &&
        all(data.y == round(data.y)).item() != 0) {
      session.say(
          "The target is taken as a number. If it stands for classes, give --task classify.");
    }
    session.figure("task", has_classes ? "classify" : "regress");
    method_.classes = std::ssize(data.target.labels);
    method_.epochs = epochs_.value_or(0);
    method_.seed = session.seed;
    method_.monitor = [](const nn::TrainProgress& now) {
      return Session::progress(now.step, now.steps, "loss", now.loss);
    };
    const prob::EnsembleModel model = fit(method_, data.x, data.y);
    show_training(session, model, has_classes);
    return {model, model.held_out, gather(data.y, model.held_out_rows),
            "by single members, on their stopping rows"};
  }
};

const bool registered = add_command<Train>({
    .name = "train",
    .summary = "Train an ensemble of neural networks, with error bars",
    .example = "reel train apps/examples/welds.csv --target quality",
    .details = "Inputs are scaled, and text becomes categories. Each member holds out its own part "
               "of the rows,\nand stops early by them. The test table has no say in training.",
});

}  // namespace
}  // namespace reel::app
