#include <reel/engine/ops.hpp>
#include <reel/nn/layers/activations.hpp>

namespace reel::nn {

Tensor leaky_relu(const Tensor& x) { return leaky_relu(x, 0.01); }
Tensor leaky_relu(const Tensor& x, double slope) { return x * (slope + (1 - slope) * step(x)); }
Tensor gelu(const Tensor& x) { return x * normal_cdf(x); }
Tensor silu(const Tensor& x) { return x * sigmoid(x); }

}  // namespace reel::nn
