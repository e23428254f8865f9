#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/history.hpp>

namespace reel::nn {

bool History::add_validation_loss(double loss) {
  const bool is_best = best_epoch == 0 || loss < best_validation_loss();
  validation_loss.push_back(loss);
  if (is_best) best_epoch = std::ssize(validation_loss);
  return is_best;
}

bool History::is_over(const TrainOptions& options) const {
  const Index waited = std::ssize(validation_loss) - best_epoch;
  return epochs() >= options.epochs || (options.patience > 0 && waited >= options.patience);
}

void explain_not_finite(const std::string& event, const Tensors& data, const Tensor& rows,
                        const Tensors& weights, const std::function<void()>& repeat) {
  const auto stop = [&](const std::string& cause) {
    return NumericalError(fmt::format("train: {}. {}", event, cause));
  };
  for (const Tensor& tensor : data) {
    const Tensor used = rows.defined() ? rows : arange(tensor.shape(0));
    if (tensor.size() == 0) continue;
    const Tensor bad = any(reshape(!is_finite(gather(tensor, used)), {used.size(), -1}), 1);
    if (any(bad).item() == 0) continue;
    throw stop(fmt::format("Row {} (from 0) of the data is not finite, in its {}.",
                           gather(used, argmax(bad)).item(), to_string(tensor.type())));
  }
  for (const Tensor& weight : weights) {
    if (all(is_finite(weight)).item() != 0) continue;
    throw stop(fmt::format("A parameter {} was not finite already.", to_string(weight.type())));
  }
  try {
    const NanCheck check;
    repeat();
  } catch (const NumericalError& error) {
    throw stop(error.what());
  }
  throw stop(
      "A value overflowed or was divided by zero. Scale the data, lower learning_rate or set "
      "clip_norm.");
}

}  // namespace reel::nn
