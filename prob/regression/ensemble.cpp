#include <algorithm>
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/ensemble.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

using nn::Examples;
using Loss = Tensor (*)(const nn::Mlp&, const Examples&);

nn::Mlp new_network(const std::vector<Index>& widths, Rng& rng) {
  return {widths, rng, {nn::silu, nn::Initialization::he, DType::float32}};
}

Tensor squared_error(const nn::Mlp& network, const Examples& batch) {
  return nn::mse(network(batch.x), batch.y);
}

Tensor class_loss(const nn::Mlp& network, const Examples& batch) {
  return nn::cross_entropy(network(batch.x), batch.y);
}

// The local noise over the mean noise. It is bounded, since few errors inform it.
Tensor noise_ratio(const nn::Mlp& network, const Tensor& x) {
  return 0.05 + exp(4 * tanh(network(x) / 4));
}

Tensor noise_loss(const nn::Mlp& network, const Examples& errors) {
  return nn::gaussian_nll(zeros_like(errors.y), log(noise_ratio(network, errors.x)), errors.y);
}

Tensor beside(const Tensor& z, const Tensor& predicted) {
  return concat({z, unsqueeze(predicted, 1)}, 1);
}

Tensor in_float32(const Tensor& x) { return cast(x, DType::float32); }

nn::TrainOptions schedule_for(const NetworkEnsemble& method, Index rows, Index steps) {
  const Index batch_size = std::clamp<Index>(rows / 256 * 16, 64, 512);
  const Index usual_epochs = std::max<Index>(10, steps / nn::batch_count(batch_size, rows));
  const Index epochs = method.epochs > 0 ? method.epochs : usual_epochs;
  return {.epochs = epochs,
          .batch_size = batch_size,
          .learning_rate = method.learning_rate,
          .schedule = nn::warm_up(0.02, nn::cosine_decay()),
          .weight_decay = method.weight_decay,
          .patience = epochs / 2 + 1,  // the best epochs often come only once the rate has fallen
          .seed = method.seed};
}

nn::History train_on(nn::Mlp& network, Loss loss, const Examples& data, const Fold& fold,
                     const nn::TrainOptions& options) {
  nn::History history = nn::train(network, loss, nn::take_rows(data, fold.train),
                                  nn::take_rows(data, fold.test), options);
  update_parameters(network, [](const Tensor& weight, std::size_t /*number*/) {
    return cast(weight, DType::float64);
  });
  return history;
}

// A small network learns the size of the errors. It is kept if it beats a constant on other rows.
std::optional<nn::Mlp> fit_noise(const Tensor& inputs, const Tensor& errors, Rng& rng) {
  if (errors.size() < 100) return {};
  const Examples data{in_float32(inputs), unsqueeze(in_float32(errors), 1)};
  const Fold fold = hold_out(errors.size(), 0.3, rng);
  nn::Mlp network = new_network({inputs.shape(1), 16, 1}, rng);
  const nn::History history =
      train_on(network, noise_loss, data, fold, schedule_for({}, fold.train.size(), 1000));
  const Tensor others = gather(errors, fold.test);
  const double constant =
      nn::gaussian_nll(zeros_like(others), log(mean(square(others))), others).item();
  const double gain = (constant - history.best_validation_loss()) * others.size();
  return gain > 3 ? std::optional(network) : std::nullopt;
}

// From outputs [members, rows, outputs] for the standardised rows z.
Prediction combine(const EnsembleModel& model, const Tensor& z, const Tensor& outputs) {
  if (!model.y_scaling.scale.defined()) {
    const Tensor p = softmax(outputs);
    return {mean(p, 0), variance(p, 0), mean(p * (1 - p), 0)};
  }
  const Tensor values = squeeze(outputs, 2);
  const Tensor centre = mean(values, 0);
  const Tensor ratio = model.noise_network
                           ? flatten(noise_ratio(*model.noise_network, beside(z, centre)))
                           : ones_like(centre);
  return model.y_scaling.restore({centre, variance(values, 0), model.noise * ratio});
}

void check(const NetworkEnsemble& method, const Tensor& y) {
  const Index rows = y.size();
  if (method.members < 1 || rows < std::max(method.members, NetworkEnsemble::least_rows)) {
    fail("ensemble", "needs a member, {} rows and a row for each member, got {} and {} rows.",
         NetworkEnsemble::least_rows, method.members, rows);
  }
  if (method.classes < 0 || method.classes == 1) {
    fail("ensemble", "needs two classes or more, or 0 for regression, got {}.", method.classes);
  }
  if (method.classes > 0 && any(y != clamp(floor(y), 0, method.classes - 1)).item() != 0) {
    fail("ensemble", "needs labels that are whole numbers from 0 to {}.", method.classes - 1);
  }
}

}  // namespace

EnsembleModel fit(const NetworkEnsemble& method, const Tensor& x, const Tensor& y) {
  const Untaped untaped;
  const Tensor inputs = cast(checked_inputs("ensemble", x), DType::float64);
  const Index rows = inputs.shape(0);
  Tensor targets = cast(checked_targets("ensemble", y, rows), DType::float64);
  check(method, targets);
  const bool regresses = method.classes == 0;
  EnsembleModel model{.x_scaling = standard_scaling(inputs)};
  if (regresses) {
    model.y_scaling = standard_scaling(targets);
    targets = model.y_scaling(targets);
  }
  const Tensor z = model.x_scaling(inputs);
  const Examples data{in_float32(z),
                      regresses ? unsqueeze(in_float32(targets), 1) : cast(targets, DType::int64)};

  Rng rng = method_rng(method.seed);
  const Folds folds = k_fold(rows, std::max<Index>(method.members, 5), rng);
  std::vector<Index> widths = method.hidden;
  widths.insert(widths.begin(), z.shape(1));
  widths.push_back(regresses ? 1 : method.classes);
  std::vector<nn::Mlp> members(method.members);
  // A constant has no scale that errors could be small against, so it is fitted from the start.
  const bool is_constant = regresses && all(targets == 0).item() != 0;
  for (nn::Mlp& member : members) {
    member = new_network(widths, rng);
    if (is_constant) member.layers.back().weight *= 0;
  }
  std::vector<nn::History> histories(method.members);
  nn::TrainOptions options = schedule_for(method, folds[0].train.size(), 4000);
  options.monitor = method.monitor;
  const auto train_member = [&](Index i, const nn::TrainOptions& own) {
    histories[i] =
        train_on(members[i], regresses ? squared_error : class_loss, data, folds[i], own);
  };
  require_same_on_ranks("an ensemble", {data.x, data.y});
  nn::for_each_member(method.members, options, train_member, results_in(members, histories));

  Tensors unseen_rows;
  Tensors unseen_outputs;
  for (Index i = 0; i < method.members; ++i) {
    if (i > 0 && histories[i].interrupted) continue;
    model.members.push_back(members[i]);
    model.histories.push_back(histories[i]);
    unseen_rows.push_back(folds[i].test);
    unseen_outputs.push_back(members[i](gather(z, folds[i].test)));
  }
  model.held_out_rows = concat(unseen_rows);
  const Tensor unseen = gather(z, model.held_out_rows);
  const Tensor outputs = concat(unseen_outputs);
  if (regresses) {
    const Tensor errors = gather(targets, model.held_out_rows) - flatten(outputs);
    model.noise = mean(square(errors)).item();
    if (model.noise > 0) {
      model.noise_network =
          fit_noise(beside(unseen, flatten(outputs)), errors / std::sqrt(model.noise), rng);
    }
  }
  model.held_out = combine(model, unseen, unsqueeze(outputs, 0));
  return model;
}

Prediction EnsembleModel::predict(const Tensor& x) const {
  constexpr Index block = 1024;  // rows, whose hidden values then stay in the cache
  const Tensor z = x_scaling(cast(as_rows("predict", x, x_scaling.scale.size()), DType::float64));
  Tensors outputs;
  for (const nn::Mlp& member : members) {
    Tensors parts = row_blocks(z, block);
    for (Tensor& part : parts) part = member(part);
    outputs.push_back(concat(parts));
  }
  return combine(*this, z, stack(outputs));
}

}  // namespace reel::prob
