// Losses, each a mean over its elements or rows. None broadcasts: a [n, 1] prediction against a
// [n] target would silently compare every row with every other.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

Tensor mse(const Tensor& prediction, const Tensor& target);

// The negative log likelihood of int64 `labels` [...] under softmax(logits [..., classes]).
Tensor cross_entropy(const Tensor& logits, const Tensor& labels);

// The same for targets from 0 to 1 under sigmoid(logits).
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets);

// The same for targets under a normal distribution, constant included.
Tensor gaussian_nll(const Tensor& mean, const Tensor& log_variance, const Tensor& target);

// The checks that these make, for other losses and metrics. The second returns the labels, to be
// used as indices.
void require_same_shape(std::string_view loss, const Tensor& prediction, const Tensor& target);
Tensor label_positions(std::string_view loss, const Tensor& logits, const Tensor& labels);

}  // namespace reel::nn
