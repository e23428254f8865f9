#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::nn {

void require_same_shape(std::string_view loss, const Tensor& prediction, const Tensor& target) {
  if (prediction.shape() == target.shape()) return;
  fail(loss, "needs a prediction and a target of one shape, got {} and {}. Is a reshape missing?",
       prediction.shape(), target.shape());
}

// As an index, a negative label would count from the end. These are refused as out of range.
Tensor label_positions(std::string_view loss, const Tensor& logits, const Tensor& labels) {
  if (logits.rank() == 0 || labels.dtype() != DType::int64 ||
      labels.shape() != logits.shape().without(logits.rank() - 1)) {
    fail(loss, "needs logits [rows, classes] and int64 labels [rows], got {} and {}.",
         logits.type(), labels.type());
  }
  return where(labels < 0, labels - logits.shape(-1), labels);
}

Tensor mse(const Tensor& prediction, const Tensor& target) {
  require_same_shape("mse", prediction, target);
  return mean(square(prediction - target));
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels) {
  const Tensor positions = unsqueeze(label_positions("cross_entropy", logits, labels), -1);
  return -mean(gather_along(log_softmax(logits), positions, -1));
}

// -log sigmoid(x) = softplus(-x), and -log(1 - sigmoid(x)) = softplus(-x) + x.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets) {
  require_same_shape("binary_cross_entropy", logits, targets);
  return mean(softplus(-logits) + (1 - targets) * logits);
}

Tensor gaussian_nll(const Tensor& mean, const Tensor& log_variance, const Tensor& target) {
  require_same_shape("gaussian_nll", mean, target);
  if (log_variance.size() != 1) require_same_shape("gaussian_nll", log_variance, target);
  const Tensor misfit = square(target - mean) * exp(-log_variance);
  return 0.5 * (reel::mean(misfit + log_variance) + std::log(2 * std::numbers::pi));
}

}  // namespace reel::nn
