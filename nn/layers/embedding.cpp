#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/embedding.hpp>

namespace reel::nn {

Embedding::Embedding(Index count, Index width, Rng& rng, DType dtype)
    : weight(rng.normal({count, width}, dtype)) {}

Tensor Embedding::operator()(const Tensor& tokens) const {
  if (tokens.dtype() != DType::int64) {
    fail("Embedding", "needs int64 tokens, got {}. Is a cast missing?", tokens.type());
  }
  // As an index, a negative token would count from the end. This one is refused as out of range.
  return gather(weight, where(tokens < 0, tokens - weight.shape(0), tokens));
}

Tensor sinusoidal_positions(Index length, Index width, DType dtype) {
  const Tensor pairs = floor(arange(width) / 2);
  const Tensor angles = outer(arange(length), pow(10000.0, -2 * pairs / width));
  return cast(where(arange(width) == 2 * pairs, sin(angles), cos(angles)), dtype);
}

}  // namespace reel::nn
