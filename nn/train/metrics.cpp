#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>

namespace reel::nn {
namespace {

// A comparison hides a NaN, so it is put back.
Tensor fraction(const Tensor& hits, const Tensor& compared) {
  const Tensor ignored = sum(where(is_nan(compared), compared, 0));
  return mean(cast(hits, DType::float64)) + ignored;
}

}  // namespace

Tensor accuracy(const Tensor& scores, const Tensor& labels) {
  const Tensor truth = one_hot(label_positions("accuracy", scores, labels), scores.shape(-1));
  return fraction(gather_along(truth, unsqueeze(argmax(scores), -1), -1), scores);
}

Tensor confusion_matrix(const Tensor& scores, const Tensor& labels) {
  const Tensor positions = flatten(label_positions("confusion_matrix", scores, labels));
  const Index classes = scores.shape(-1);
  const Tensor predicted = one_hot(flatten(argmax(scores)), classes, DType::int64);
  const Tensor is_missing = reshape(any(is_nan(scores), -1), {positions.size(), 1});
  return scatter_add(where(is_missing, 0, predicted), positions, classes);
}

Tensor rmse(const Tensor& prediction, const Tensor& target) {
  require_same_shape("rmse", prediction, target);
  return sqrt(mse(prediction, target));
}

Tensor r_squared(const Tensor& prediction, const Tensor& target) {
  require_same_shape("r_squared", prediction, target);
  return 1 - mse(prediction, target) / mean(variance(target, 0));
}

Tensor coverage(const Tensor& mean, const Tensor& sd, const Tensor& target, double probability) {
  require_same_shape("coverage", mean, target);
  if (sd.size() != 1) require_same_shape("coverage", sd, target);
  const bool is_probability = probability > 0 && probability < 1;  // false for NaN
  if (!is_probability) {
    fail("coverage", "needs a probability between 0 and 1, got {}.", probability);
  }
  const Tensor margin = normal_quantile(scalar((1 + probability) / 2)) * sd - abs(target - mean);
  return fraction(margin >= 0, margin);
}

}  // namespace reel::nn
