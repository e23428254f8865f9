// Layers that bring values to mean 0 and variance 1, then apply a trained gain and shift to each
// channel. Channels are the last axis.
#pragma once

#include <reel/nn/layers/context.hpp>

namespace reel::nn {

struct BatchNormOptions {
  double momentum = 0.1;  // the weight of each batch in the running statistics
  double epsilon = 1e-5;
  DType dtype = DType::float64;
};

// Ioffe and Szegedy (2015). Training uses each channel's statistics over the batch and all
// positions; evaluation uses their running means, so that rows are independent.
struct BatchNorm {
  BatchNorm() = default;
  explicit BatchNorm(Index channels, const BatchNormOptions& options = {});

  Tensor operator()(const Tensor& x, Context& context) const;
  constexpr auto fields() {
    return std::tie(weight, bias, running_mean, running_variance, momentum, epsilon);
  }

  Tensor weight, bias;  // [channels]
  State running_mean, running_variance;
  double momentum = 0.1;
  double epsilon = 1e-5;
};

struct LayerNormOptions {
  double epsilon = 1e-5;
  DType dtype = DType::float64;
};

// Ba, Kiros and Hinton (2016). Each row or position uses its own statistics over the channels.
struct LayerNorm {
  LayerNorm() = default;
  explicit LayerNorm(Index channels, const LayerNormOptions& options = {});

  Tensor operator()(const Tensor& x) const;
  constexpr auto fields() { return std::tie(weight, bias, epsilon); }

  Tensor weight, bias;  // [channels]
  double epsilon = 1e-5;
};

}  // namespace reel::nn
