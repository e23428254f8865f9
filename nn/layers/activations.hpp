// Activations beyond the engine's own tanh, relu, sigmoid, softplus and sin. Each can be given to
// an Mlp.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

Tensor leaky_relu(const Tensor& x);  // with slope 0.01 below 0
Tensor leaky_relu(const Tensor& x, double slope);
Tensor gelu(const Tensor& x);  // x Phi(x), exactly
Tensor silu(const Tensor& x);  // x sigmoid(x)

}  // namespace reel::nn
