// Scores for predictions. Like the losses, they refuse shapes that would broadcast, and a NaN in a
// prediction gives a NaN. The confusion matrix counts such a row in no cell.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

// For logits or probabilities [..., classes], and int64 labels [...].
Tensor accuracy(const Tensor& scores, const Tensor& labels);
Tensor confusion_matrix(const Tensor& scores, const Tensor& labels);  // counts [true, predicted]

Tensor rmse(const Tensor& prediction, const Tensor& target);
Tensor r_squared(const Tensor& prediction, const Tensor& target);  // each column about its own mean

// The fraction of targets in the central interval that a normal distribution gives `probability`.
Tensor coverage(const Tensor& mean, const Tensor& sd, const Tensor& target,
                double probability = 0.95);

}  // namespace reel::nn
