// Vectors for tokens, and for their positions.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::nn {

// A trained vector for each of `count` tokens, standard normal at first.
struct Embedding {
  Embedding() = default;
  Embedding(Index count, Index width, Rng& rng, DType dtype = DType::float64);

  Tensor operator()(const Tensor& tokens) const;  // int64 [...] -> [..., width]
  constexpr auto fields() { return std::tie(weight); }

  Tensor weight;  // [count, width]
};

// [length, width]: sines in the even columns and cosines in the odd, of position / 10000^(2i /
// width) for pair i (Vaswani and others, 2017).
Tensor sinusoidal_positions(Index length, Index width, DType dtype = DType::float64);

}  // namespace reel::nn
