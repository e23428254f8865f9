#include <algorithm>
#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/updater.hpp>

namespace reel::nn {
namespace {

Tensor sum_of(Tensor (*function)(const Tensor&), const Tensors& tensors) {
  Tensor total;
  for (const Tensor& tensor : tensors) {
    total = total.defined() ? total + sum(function(tensor)) : sum(function(tensor));
  }
  return total.defined() ? total : scalar(0);
}

Tensors descend(const TrainOptions& options, OptimizerState& state, Tensors values,
                Tensors gradients, const Tensor& rate) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (options.l1 > 0) gradients[i] += options.l1 * sign(values[i]);
    if (options.l2 > 0) gradients[i] += options.l2 * values[i];
    if (options.weight_decay > 0) {
      values[i] *= cast(1 - options.weight_decay * rate, values[i].dtype());
    }
  }
  if (options.clip_norm > 0) gradients = clip_by_norm(gradients, options.clip_norm);
  const auto step = [&](auto& optimizer) {
    optimizer.learning_rate = rate;
    optimizer.step(values, gradients);
  };
  options.rule == UpdateRule::adam ? step(state.adam.value()) : step(state.sgd.value());
  return values;
}

}  // namespace

Tensor l1_penalty(const Tensors& weights) { return sum_of(abs, weights); }
Tensor l2_penalty(const Tensors& weights) { return sum_of(square, weights) / 2; }
Tensor total_norm(const Tensors& gradients) { return sqrt(sum_of(square, gradients)); }

Tensors clip_by_norm(Tensors gradients, double limit) {
  if (!(limit > 0)) fail("clip_by_norm", "needs a limit above 0, got {}.", limit);
  const Tensor factor = limit / maximum(total_norm(gradients), limit);
  for (Tensor& gradient : gradients) gradient *= cast(factor, gradient.dtype());
  return gradients;
}

Updater::Updater(const Tensors& parameters, const TrainOptions& options)
    : options_(options),
      step_(compile_closure([options](OptimizerState& state, const Tensors& values,
                                      const Tensors& gradients, const Tensor& rate) {
        return descend(options, state, values, gradients, rate);
      })) {
  const auto count_in = [](const Tensors& list, const Tensor& tensor) {
    return std::ranges::count(list, &tensor.contents(), [](auto& it) { return &it.contents(); });
  };
  for (const Tensor& tensor : options.frozen) {
    if (count_in(parameters, tensor) == 0) {
      fail("train", "was told to freeze a {} that is not a parameter of this model.",
           tensor.type());
    }
    if (count_in(parameters, tensor) > count_in(options.frozen, tensor)) {
      fail("train", "cannot tell which copy of a {} to freeze. Build each layer anew.",
           tensor.type());
    }
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (count_in(options.frozen, parameters[i]) == 0) trainable_.push_back(i);
  }
  if (trainable_.empty()) fail("train", "needs a model with a parameter that is not frozen.");
}

Tensors Updater::trainable(const Tensors& parameters) const {
  Tensors values;
  values.reserve(trainable_.size());
  for (const std::size_t i : trainable_) values.push_back(parameters.at(i));
  return values;
}

Tensors Updater::with_trainable(Tensors parameters, const Tensors& values) const {
  for (std::size_t i = 0; i < trainable_.size(); ++i) parameters.at(trainable_[i]) = values.at(i);
  return parameters;
}

Tensors Updater::operator()(OptimizerState& state, const Tensors& values, const Tensors& gradients,
                            double done) const {
  if (options_.rule == UpdateRule::adam && !state.adam) {
    state.adam.emplace(values, AdamOptions{.beta1 = options_.momentum});
  } else if (options_.rule == UpdateRule::sgd && !state.sgd) {
    state.sgd.emplace(values, SgdOptions{.momentum = options_.momentum});
  }
  const double factor = options_.schedule ? options_.schedule(done) : 1;
  if (factor < 0 || !std::isfinite(factor)) {
    fail("train", "needs a finite factor of at least 0 from the schedule, got {}.", factor);
  }
  return step_(state, values, gradients, scalar(options_.learning_rate * factor));
}

}  // namespace reel::nn
