#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/normalization.hpp>

namespace reel::nn {
namespace {

void check_channels(std::string_view layer, const Tensor& x, const Tensor& weight, int least_rank) {
  if (x.rank() < least_rank || x.shape(-1) != weight.size()) {
    fail(layer, "needs shape [rows, ..., {}], got {}. Are the channels last?", weight.size(),
         x.shape());
  }
}

}  // namespace

BatchNorm::BatchNorm(Index channels, const BatchNormOptions& options)
    : weight(ones({channels}, options.dtype)),
      bias(zeros({channels}, options.dtype)),
      running_mean(zeros({channels}, options.dtype)),
      running_variance(ones({channels}, options.dtype)),
      momentum(options.momentum),
      epsilon(options.epsilon) {
  const bool is_valid = momentum >= 0 && momentum <= 1;  // false for a NaN
  if (!is_valid) {
    fail("BatchNorm", "needs a momentum from 0 to 1, got {}.", momentum);
  }
}

Tensor BatchNorm::operator()(const Tensor& x, Context& context) const {
  check_channels("BatchNorm", x, weight, 2);
  if (!context.is_training()) {
    return (x - running_mean) * (weight / sqrt(running_variance + epsilon)) + bias;
  }
  const Index count = x.shape().without(x.rank() - 1).elements();
  if (count < 2) {
    fail("BatchNorm",
         "needs at least two values per channel in training, got shape {}. Is this a last batch "
         "of one row? Drop it, or join it to the batch before.",
         x.shape());
  }
  const Shape channels = weight.shape();
  const Tensor average = sum_to(x, channels) / count;
  const Tensor centred = x - average;
  const Tensor squares = sum_to(square(centred), channels);

  const auto follow = [&](const State& running, const Tensor& observed) {
    const Tensor blend = (1 - momentum) * context.latest(running) + momentum * observed;
    context.update(running, cast(blend, running.dtype()));
  };
  follow(running_mean, average);
  follow(running_variance, squares / (count - 1));  // unbiased, since it describes the population
  return centred * (weight / sqrt(squares / count + epsilon)) + bias;
}

LayerNorm::LayerNorm(Index channels, const LayerNormOptions& options)
    : weight(ones({channels}, options.dtype)),
      bias(zeros({channels}, options.dtype)),
      epsilon(options.epsilon) {}

Tensor LayerNorm::operator()(const Tensor& x) const {
  check_channels("LayerNorm", x, weight, 1);
  const Tensor centred = x - mean(x, -1, Keep::axes);
  return centred * (1 / sqrt(mean(square(centred), -1, Keep::axes) + epsilon)) * weight + bias;
}

}  // namespace reel::nn
