// reel gp: Gaussian-process regression.
#include <fmt/format.h>

#include <cmath>
#include <reel/apps/models/supervised.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/gp/kernel_choice.hpp>

namespace reel::app {
namespace {

constexpr Index most_exact_rows = 2000;  // an exact fit takes rows^3
constexpr Index usual_inducing = 200;

prob::GaussianProcess best_kernel(Session& session, const prob::GaussianProcess& method,
                                  const Tensor& x, const Tensor& y) {
  prob::KernelChoice choice = choose_kernel(method, x, y);
  Rows rows;
  for (const prob::KernelTrial& trial : choice.trials) {
    rows.push_back(
        {trial.kernel, trial.log_marginal_likelihood, trial.hyperparameters, trial.score});
  }
  session.table("Kernels tried", {"kernel", "log evidence", "hyperparameters", "score"},
                std::move(rows));
  session.say(
      fmt::format("They were compared on {} rows. The score charges for hyperparameters, "
                  "and the highest wins.",
                  choice.rows));
  return std::move(choice.method);
}

void show_hyperparameters(Session& session, const prob::GpModel& model, const Strings& features) {
  Rows rows;
  for (const auto& [name, value] : hyperparameters(model.fitted_kernel())) {
    session.set({"hyperparameters", name}, value);
    if (value.rank() == 0) rows.push_back({name, Value{}, value});
    for (Index i = 0; value.rank() > 0 && i < value.size(); ++i) {
      rows.push_back({name, features[i], value.at({i})});
    }
  }
  session.table("Hyperparameters", {"name", "input", "value"}, std::move(rows));
  session.say(
      "Periods and lengths are in their input's units, except a periodic kernel's length. A length "
      "far beyond the input's range means that its effect is nearly straight, or absent.");
}

class Gp : public Supervised {
  std::string kernel_;
  std::optional<double> noise_;
  std::optional<Index> inducing_;
  Index restarts_ = 2;
  bool exact_ = false;

  Options own_options() override {
    return {
        Option("--kernel", kernel_, "Default: the best of several by the evidence"),
        Option("--noise", noise_, "The noise's sd, if known; 0 for a simulator").within(0),
        Option("--restarts", restarts_, "Random starts besides the first").within(0, 1000),
        Option("--inducing", inducing_, "Make it sparse, with this many points").within(1, 5000),
        Option("--exact", exact_, "Stay exact, however many the rows"),
    };
  }

  bool classifies(bool target_is_text) const override {
    if (target_is_text) {
      fail("gp",
           "needs numbers, but the target is text. `reel train` and `reel regress` classify.");
    }
    return false;
  }

  Result fit_to(Session& session, const Data& data) override {
    if (exact_ && inducing_) fail("gp", "takes --exact or --inducing, not both.");
    prob::GaussianProcess method{.restarts = restarts_, .seed = session.seed};
    if (noise_) method.noise = prob::Hyperparameter::fixed(*noise_ * *noise_);
    method.monitor = [](Index /*start*/, const nn::MinimizeReport& now) {
      return Session::progress(now.iterations, 0, "log evidence per row", -now.value);
    };
    if (kernel_.empty()) {
      method = best_kernel(session, method, data.x, data.y);
    } else {
      method.kernel = prob::parse_kernel(kernel_);
    }

    const bool is_sparse = inducing_ || (!exact_ && data.y.size() > most_exact_rows);
    prob::GpModel model =
        is_sparse ? fit(prob::SparseGaussianProcess{method, inducing_.value_or(usual_inducing)},
                        data.x, data.y)
                  : fit(method, data.x, data.y);
    if (is_sparse) {
      session.say(
          fmt::format("This is a sparse GP: {} inducing points stand for the {} rows. See "
                      "--inducing and --exact.",
                      model.sites.count(), data.y.size()));
    }
    show_hyperparameters(session, model, feature_names(data.inputs));
    session.figure("kernel", to_string(model.kernel));
    session.set("sparse", is_sparse);
    session.figure("log_marginal_likelihood", model.log_marginal_likelihood,
                   is_sparse ? "a lower bound" : "");
    session.figure("noise_sd", std::sqrt(model.noise_variance()));
    for (const std::string& warning : model.warnings(slice(data.x, 0, 0, 500))) {
      session.warn(warning);
    }
    const prob::Prediction held_out = is_sparse ? prob::Prediction{} : model.leave_one_out();
    return {std::move(model), held_out, data.y, "each row predicted from the others"};
  }
};

const bool registered = add_command<Gp>({
    .name = "gp",
    .summary = "Gaussian-process regression: a smooth fit with error bars",
    .example = "reel gp apps/examples/river.csv --target flow",
    .details = "A kernel is a sum or product of rbf, matern12, matern32, matern52, periodic, rq, "
               "linear and\nconstant, with starting values if you have them: "
               "\"rbf*periodic(period=12) + matern52\".\nAbove 2,000 rows the fit is sparse.",
});

}  // namespace
}  // namespace reel::app
