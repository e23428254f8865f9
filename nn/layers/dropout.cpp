#include <reel/engine/error.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/nn/layers/dropout.hpp>

namespace reel::nn {

Tensor dropout(const Tensor& x, double rate, Context& context) {
  const bool is_valid = rate >= 0 && rate < 1;  // false for a NaN
  if (!is_valid) fail("dropout", "needs a rate from 0 to below 1, got {}.", rate);
  if (!context.is_training() || rate == 0) return x;
  // Drawn in float32, which takes half the random bits and gives every dtype the same mask.
  const Tensor kept = step(context.rng().uniform(x.shape(), DType::float32) - rate);
  return x * kept * (1 / (1 - rate));
}

}  // namespace reel::nn
