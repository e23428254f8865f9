// Attention that keeps features for each pair of positions, after AlphaFold's Evoformer (Jumper and
// others, 2021), for one sequence and no alignment.
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/normalization.hpp>

namespace reel::nn {

struct PairFeatures {
  Tensor singles;  // [rows, length, width]
  Tensor pairs;    // [rows, length, length, pair width]
};

// Four residual steps:
//
//   1. Positions attend to one another, and pair ij adds to the score of i looking at j.
//   2. An MLP works on each position.
//   3. Pair ij gets a product of features of i and of j.
//   4. Pair ij gets the mean over k of a_ik b_jk. Through such triangles, the distances that the
//      pairs stand for can come to agree with one another.
struct PairBlock {
  PairBlock() = default;
  PairBlock(Index width, Index pair_width, Index heads, Rng& rng, DType dtype = DType::float64);

  PairFeatures operator()(const PairFeatures& x) const;
  constexpr auto fields() {
    return std::tie(attention_norm, mlp_norm, product_norm, query, key, value, output, scores, mlp,
                    left, right, triangle_norm, first_side, second_side, from_pair, update);
  }

  LayerNorm attention_norm, mlp_norm, product_norm;
  Linear query, key, value, output;
  Linear scores;  // from a pair, one for each head
  Mlp mlp;
  Linear left, right;
  LayerNorm triangle_norm;
  Linear first_side, second_side, from_pair, update;
};

}  // namespace reel::nn
