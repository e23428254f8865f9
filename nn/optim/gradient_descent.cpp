#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/optim/gradient_descent.hpp>

namespace reel::nn {
namespace {

std::vector<State> zeros_for(const Tensors& values) {
  std::vector<State> state;
  for (const Tensor& value : values) state.emplace_back(zeros_like(value));
  return state;
}

void require_matching(std::string_view optimizer, const std::vector<State>& state,
                      const Tensors& values, const Tensors& gradients) {
  if (values.size() != state.size() || gradients.size() != state.size()) {
    fail(optimizer, "was made for {} parameters, got {} with {} gradients. Is it this model's?",
         state.size(), values.size(), gradients.size());
  }
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (values[i].type() == state[i].type() && gradients[i].type() == state[i].type()) continue;
    fail(optimizer, "was made for a parameter {}, got {} with gradient {}. Is it this model's?",
         state[i].type(), values[i].type(), gradients[i].type());
  }
}

void require_fraction(std::string_view optimizer, std::string_view name, double value) {
  if (!(value >= 0 && value < 1)) fail(optimizer, "needs 0 <= {} < 1, got {}.", name, value);
}

}  // namespace

void Sgd::start(const Tensors& values) {
  require_fraction("Sgd", "momentum", options_.momentum);
  learning_rate = scalar(options_.learning_rate);
  velocities_ = zeros_for(values);
}

void Sgd::step(Tensors& values, const Tensors& gradients) {
  require_matching("Sgd", velocities_, values, gradients);
  for (std::size_t i = 0; i < values.size(); ++i) {
    Tensor direction = gradients[i];
    if (options_.momentum > 0)
      direction = velocities_[i] = options_.momentum * velocities_[i] + direction;
    values[i] -= cast(learning_rate, values[i].dtype()) * direction;
  }
}

void Adam::start(const Tensors& values) {
  require_fraction("Adam", "beta1", options_.beta1);
  require_fraction("Adam", "beta2", options_.beta2);
  learning_rate = scalar(options_.learning_rate);
  steps_ = scalar(0);
  means_ = squares_ = zeros_for(values);
}

void Adam::step(Tensors& values, const Tensors& gradients) {
  require_matching("Adam", means_, values, gradients);
  const auto& [initial_rate, beta1, beta2, epsilon, weight_decay] = options_;
  // The corrections for the start are moved into two scalars, so that no element pays for them.
  steps_ += 1;
  const Tensor root_correction = sqrt(1 - pow(beta2, steps_));
  const Tensor step_size = learning_rate * root_correction / (1 - pow(beta1, steps_));
  const Tensor offset = epsilon * root_correction;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const DType dtype = values[i].dtype();
    means_[i] = beta1 * means_[i] + (1 - beta1) * gradients[i];
    squares_[i] = beta2 * squares_[i] + (1 - beta2) * square(gradients[i]);
    if (weight_decay != 0) values[i] *= cast(1 - weight_decay * learning_rate, dtype);
    values[i] -= cast(step_size, dtype) * (means_[i] / (sqrt(squares_[i]) + cast(offset, dtype)));
  }
}

}  // namespace reel::nn
