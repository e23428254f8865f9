// reel regress: linear and logistic models on a basis.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <reel/apps/models/supervised.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/prob/regression/cross_validation.hpp>

namespace reel::app {
namespace {

constexpr Index fold_count = 5;
constexpr Index most_rows_validated = 20000;  // beyond it, the training error says as much
constexpr Index most_functions_tried = 300;

const Strings basis_names{"linear", "polynomial", "chebyshev", "fourier", "radial"};

// Each class is dealt evenly, so that no fit lacks one. There are none if the rows are too few.
prob::Folds even_folds(const Tensor& y, Index classes, std::uint64_t seed) {
  if (y.size() < 2 * fold_count) return {};
  if (classes > 0 && min(sum(one_hot(y, classes), 0)).item() < 2) return {};
  Tensor order = method_rng(seed).permutation(y.size());
  if (classes > 0) order = gather(order, argsort(gather(y, order)));
  prob::Folds folds;
  for (Index fold = 0; fold < fold_count; ++fold) {
    Tensors parts;
    for (Index i = 1; i < fold_count; ++i) {
      parts.push_back(slice(order, 0, (fold + i) % fold_count, to_end, fold_count));
    }
    folds.push_back({concat(parts), slice(order, 0, fold, to_end, fold_count)});
  }
  return folds;
}

void add_coefficients(Session& session, Rows& rows, const Strings& names, const Tensor& values,
                      const Tensor& sds, const std::string& of_class) {
  for (Index i = 0; const std::string& name : names) {
    const double value = values.at({i});
    const double sd = sds.at({i++});
    for (const auto& [part, number] : {std::pair{"value", value}, {"sd", sd}}) {
      Key key{"coefficients", name, part};
      if (!of_class.empty()) key.parts.insert(key.parts.begin() + 1, of_class);
      session.set(key, number);
    }
    rows.push_back({of_class.empty() ? name : of_class + ": " + name, value, sd});
  }
}

class Regress : public Supervised {
  std::string method_, basis_ = "linear";
  std::optional<Index> size_;
  std::optional<double> penalty_, period_;

  Options own_options() override {
    return {
        Option("--method", method_, "Default: ols; logistic for a text target")
            .one_of({"ols", "ridge", "lasso", "bayes", "logistic"}),
        Option("--basis", basis_, "The functions of the inputs").one_of(basis_names),
        Option("--size", size_, "Degree, harmonics or bumps. Default: by cross-validation")
            .within(1),
        Option("--period", period_, "Of the Fourier basis. Default: twice the range").within(0),
        Option("--penalty", penalty_, "For ridge, lasso and logistic. Default: tuned").within(0),
    };
  }

  bool classifies(bool target_is_text) const override {
    if (target_is_text && !method_.empty() && method_ != "logistic") {
      fail("--method", "{} needs numbers, but the target is text. Use logistic.", method_);
    }
    return target_is_text || method_ == "logistic";
  }

  void check_options() const {
    if (penalty_ && (method_ == "ols" || method_ == "bayes")) {
      fail("--penalty", "is for --method ridge, lasso or logistic, not {}.", method_);
    }
    if (size_ && basis_ == "linear") fail("--size", "needs a --basis, such as polynomial.");
    if (period_ && basis_ != "fourier") fail("--period", "is for --basis fourier.");
  }

  // Calls `action` with the library's method.
  template <class Action>
  auto with_method(const prob::Basis& basis, std::uint64_t seed, const Action& action) const {
    if (method_ == "ols") return action(prob::LeastSquares{basis});
    if (method_ == "ridge") return action(prob::Ridge{basis, penalty_});
    if (method_ == "lasso") return action(prob::Lasso{basis, penalty_, 10, seed});
    if (method_ == "bayes") return action(prob::BayesianLinear{basis});
    return action(prob::Logistic{basis, penalty_});
  }

  prob::Prediction held_out(const prob::Basis& basis, const Data& data, const prob::Folds& folds,
                            std::uint64_t seed) const {
    return with_method(basis, seed, [&](const auto& method) {
      return cross_validate(method, data.x, data.y, folds);
    });
  }

  // A larger size has to be 1% better. It stops after four that are not.
  Index choose_size(Session& session, prob::Basis basis, const Data& data,
                    const prob::Folds& folds) const {
    if (folds.empty()) fail("--size", "is needed, since the rows are too few to choose it.");
    const Index classes = std::ssize(data.target.labels);
    const Tensor wanted = classes > 0 ? one_hot(data.y, classes) : data.y;
    const Index most = std::min(most_functions_tried, folds[0].train.size() / 2);
    std::vector<double> sizes;
    std::vector<double> errors;
    std::size_t best = 0;
    for (basis.size = 1; sizes.size() <= best + 4; basis.size += 1 + basis.size / 8) {
      if (basis.size > 1 && (function_count(basis, data.x.shape(1)) > static_cast<double>(most) ||
                             !Session::progress(basis.size, 0, "size"))) {
        break;
      }
      sizes.push_back(static_cast<double>(basis.size));
      errors.push_back(rmse(held_out(basis, data, folds, session.seed), wanted));
      if (errors.back() < 0.99 * errors[best]) best = errors.size() - 1;
    }
    session.report.plot("Choosing the size", "size", "cross-validated RMSE")
        .line(sizes, errors)
        .vertical(sizes[best], "chosen")
        .log_y();
    return static_cast<Index>(sizes[best]);
  }

  static void show(Session& session, const prob::LinearModel& model, const Data& data) {
    const Strings names = model.features.names(feature_names(data.inputs));
    Rows rows;
    add_coefficients(session, rows, names, model.coefficients(), model.standard_errors(), "");
    session.table("Coefficients", {"name", "value", "sd"}, std::move(rows));
    Strings undetermined;
    for (Index i = 0; i < std::ssize(names); ++i) {
      if (model.undetermined.at({i}) != 0) undetermined.push_back(names[i]);
    }
    session.set("undetermined", undetermined);
    if (!undetermined.empty()) {
      session.warn(fmt::format(
          "The data cannot determine the coefficients of {}: they can stand in for one another. "
          "Exclude a column, or use --method bayes.",
          fmt::join(undetermined, ", ")));
    }
    if (std::isnan(model.noise_variance)) {
      session.warn("With no rows to spare, the errors cannot be estimated. Use --method bayes.");
    }
    session.figure("rss", model.rss, "residual sum of squares");
    session.figure("residual_sd", std::sqrt(model.noise_variance));
    session.figure("r_squared", 1 - model.rss / (data.y.size() * variance(data.y)));
    if (model.prior_precisions.defined()) session.figure("log_evidence", model.log_evidence);
  }

  static void show(Session& session, const prob::LogisticModel& model, const Data& data) {
    const Strings names = model.features.names(feature_names(data.inputs));
    const Strings& labels = data.target.labels;
    const Tensor values = model.coefficients();
    const Tensor sds = model.standard_errors();
    Rows rows;
    for (Index i = 0; i < values.shape(1); ++i) {
      add_coefficients(session, rows, names, select(values, 1, i), select(sds, 1, i),
                       labels.size() > 2 ? labels[i + 1] : "");
    }
    session.table("Coefficients", {"name", "value", "sd"}, std::move(rows));
    session.say(fmt::format("They give the log odds of {} against '{}'.",
                            labels.size() > 2 ? "each class" : "'" + labels[1] + "'", labels[0]));
  }

  Result fit_to(Session& session, const Data& data) override {
    const Index rows = data.y.size();
    const auto kind = std::ranges::find(basis_names, basis_) - basis_names.begin();
    prob::Basis basis{static_cast<prob::BasisKind>(kind), size_.value_or(1), period_.value_or(0)};
    if (method_.empty() && data.target.is_category()) method_ = "logistic";
    if (method_.empty()) {
      const bool has_spare_rows = function_count(basis, data.x.shape(1)) + 1 < rows;
      method_ = has_spare_rows ? "ols" : "bayes";
      if (!has_spare_rows) session.say("The rows are too few for least squares, so this is bayes.");
    }
    check_options();
    session.figure("method", method_);
    const prob::Folds folds = even_folds(data.y, std::ssize(data.target.labels), session.seed);
    if (basis_ != "linear") {
      if (!size_) basis.size = choose_size(session, basis, data, folds);
      session.figure("size", basis.size, basis_ + (size_ ? "" : ", by cross-validation"));
    }

    Result result{with_method(basis, session.seed, [&](const auto& method) {
      auto model = fit(method, data.x, data.y);
      show(session, model, data);
      if (method_ != "ols") session.figure("penalty", model.penalty, penalty_ ? "" : "tuned");
      if (!model.converged) session.distrust("The search for the coefficients did not converge.");
      return SavedModel::Fitted(std::move(model));
    })};
    if (!folds.empty() && rows <= most_rows_validated && !Session::interrupted()) {
      result.held_out = held_out(basis, data, folds, session.seed);
      result.held_out_y = data.y;
      result.held_out_method = fmt::format("by {}-fold cross-validation", fold_count);
    }
    return result;
  }
};

const bool registered = add_command<Regress>({
    .name = "regress",
    .summary = "Linear and logistic regression",
    .example = "reel regress apps/examples/houses.csv --target price",
    .details = "Text inputs become categories, each compared with its first label. Coefficients "
               "are in the\ntable's units. Penalties are tuned by cross-validation or by the "
               "evidence.",
});

}  // namespace
}  // namespace reel::app
