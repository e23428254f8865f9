#include <cmath>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/surrogates/network.hpp>

namespace reel::prob {
namespace {

// Returns the sum of the squared errors on the rows left out.
double improve(nn::Mlp& network, const Tensor& x, const Tensor& y, const Fold& fold, double decay,
               Index iterations) {
  const Tensor train_x = gather(x, fold.train), train_y = gather(y, fold.train);
  const auto loss = [&](const nn::Mlp& at) {
    Tensor total = sum(square(flatten(at(train_x)) - train_y));
    for (const nn::Linear& layer : at.layers) total += decay * sum(square(layer.weight));
    return total;
  };
  network = nn::minimize(loss, network, {.max_iterations = iterations}).x;
  return sum(square(flatten(network(gather(x, fold.test))) - gather(y, fold.test))).item();
}

}  // namespace

// The decay falls step by step, each fit starting from the last, until the rows left out suffer.
NetworkModel fit(const Networks& method, const Tensor& x, const Tensor& y) {
  const Tensor inputs = cast(checked_inputs("networks", x), DType::float64);
  const Index rows = inputs.shape(0);
  const Tensor values = cast(checked_targets("networks", y, rows), DType::float64);
  if (method.members < 2 || rows < 3) {
    fail("networks", "needs 2 members and 3 rows or more, got {} and {}.", method.members, rows);
  }
  NetworkModel model{.x_scaling = standard_scaling(inputs),
                     .y_scaling = standard_scaling(values),
                     .noise_variance = HUGE_VAL};
  const Tensor z = model.x_scaling(inputs), targets = model.y_scaling(values);
  std::vector<Index> widths{inputs.shape(1)};
  widths.insert(widths.end(), method.hidden.begin(), method.hidden.end());
  widths.push_back(1);

  Rng rng = method_rng(method.seed);
  const Folds folds = k_fold(rows, std::min(method.members, rows), rng);
  std::vector<nn::Mlp> members;
  while (members.size() < folds.size()) members.emplace_back(widths, rng);
  require_same_on_ranks("networks", {z, targets, folds[0].test});
  for (const double decay : {1.0, 0.1, 1e-2, 1e-3, 1e-4, 1e-5}) {
    std::vector<double> errors(folds.size());
    const auto improve_member = [&](Index i) {
      errors[i] = improve(members[i], z, targets, folds[i], decay, method.iterations);
    };
    spread_jobs(std::ssize(folds), thread_count(), improve_member, results_in(members, errors));
    const double error = (sum(tensor(errors)) / rows).item();
    if (error > 1.5 * model.noise_variance) break;
    if (error >= model.noise_variance) continue;
    model.ensemble.members = members;
    model.noise_variance = error;
    model.weight_decay = decay;
  }
  // One member's error includes its distance from the others, which `predict` counts by itself.
  const double spread = mean(variance(model.ensemble(z), 0, Keep::no, 1)).item();
  model.noise_variance = std::max(model.noise_variance - spread, model.noise_variance / 4);
  return model;
}

Prediction NetworkModel::predict(const Tensor& x) const {
  const Tensor outputs =
      squeeze(ensemble(x_scaling(as_rows("predict", x, x_scaling.centre.size()))), 2);
  return y_scaling.restore({reel::mean(outputs, 0), variance(outputs, 0, Keep::no, 1),
                            full({outputs.shape(1)}, noise_variance)});
}

}  // namespace reel::prob
