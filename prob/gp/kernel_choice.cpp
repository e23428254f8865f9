#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/indexing.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/prob/gp/kernel_choice.hpp>
#include <reel/prob/regression/checks.hpp>

namespace reel::prob {
namespace {

GaussianProcess starting_at(GaussianProcess method, const GpModel& model) {
  method.kernel = model.fitted_kernel();
  if (method.noise.role != Hyperparameter::Role::fixed) method.noise = model.noise_variance();
  method.restarts = 0;
  return method;
}

// A sample shows only its share of what a richer kernel gains on all the rows, so it bears that
// share of the cost. That is never below 1, which overfitting alone would gain (Akaike, 1974).
KernelTrial trial_of(const GpModel& model, double sampled, double rows) {
  Index count = 1;  // the noise
  for (const NamedValue& setting : hyperparameters(model.kernel)) count += setting.value.size();
  const double each = std::max(1.0, 0.5 * std::log(rows) * sampled / rows);
  return {to_string(model.kernel), model.log_marginal_likelihood, count,
          model.log_marginal_likelihood - each * static_cast<double>(count)};
}

}  // namespace

KernelChoice choose_kernel(const GaussianProcess& method, const Tensor& x, const Tensor& y,
                           Index sample_rows) {
  const Tensor all_x = checked_inputs("choose_kernel", x);
  const Tensor picks =
      slice(method_rng(method.seed).permutation(all_x.shape(0)), 0, 0, sample_rows);
  const Tensor some_x = gather(all_x, picks);
  const Tensor some_y = gather(checked_targets("choose_kernel", y, all_x.shape(0)), picks);

  KernelChoice choice{.rows = picks.size()};
  double best = -HUGE_VAL;
  bool is_interrupted = false;
  const auto attempt = [&](GaussianProcess candidate, const Kernel& kernel) {
    if (is_interrupted) return;
    candidate.kernel = kernel;
    try {
      const GpModel model = fit(candidate, some_x, some_y);
      is_interrupted = model.stop == nn::Stop::interrupted;
      choice.trials.push_back(trial_of(model, choice.rows, all_x.shape(0)));
      const double score = choice.trials.back().score;
      if (score <= best) return;
      best = score;
      choice.method = starting_at(method, model);
    } catch (const NumericalError&) {
      if (choice.trials.empty()) throw;
    }
  };

  // The first fit finds the lengths, which spares its relatives their restarts.
  attempt(method, Kernel::matern52());
  const GaussianProcess first = choice.method;
  const KernelOptions found{.variance = first.kernel.variance, .length = first.kernel.length};
  attempt(first, Kernel::rbf(found));
  attempt(first, Kernel::matern32(found));
  attempt(first, Kernel::matern12(found));
  if (choice.rows < 6 * (all_x.shape(1) + 1)) return choice;  // too few for two sets of lengths

  attempt(first, first.kernel + Kernel::linear());
  GaussianProcess afresh = method;
  afresh.restarts = 0;
  attempt(afresh, Kernel::matern12() + Kernel::matern52());
  if (all_x.shape(1) == 1) {
    for (const char* text : {"periodic", "periodic + matern52", "rbf*periodic + matern52"}) {
      attempt(method, parse_kernel(text));
    }
  }
  return choice;
}

}  // namespace reel::prob
