// Attention and the transformer block (Vaswani and others, 2017), for [rows, length, width].
#pragma once

#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/normalization.hpp>

namespace reel::nn {

// softmax(Q K' / sqrt(width)), as [..., queries, keys]. A `mask` is bool, broadcasts to that shape,
// and is true where a query may look. A query that may look nowhere gets zeros.
Tensor attention_weights(const Tensor& queries, const Tensor& keys, const Tensor& mask = {});

// [length, length]: each position sees itself and those before it.
Tensor causal_mask(Index length);

// [rows, 1, length]: each row's queries see its first `lengths[row]` keys. Combine masks with `&`.
Tensor padding_mask(const Tensor& lengths, Index length);

// Each head attends with its own consecutive columns. A mask is [queries, keys] or
// [rows, queries, keys], for all heads, or [rows, heads, queries, keys]; any length may be 1.
struct MultiHeadAttention {
  MultiHeadAttention() = default;
  MultiHeadAttention(Index width, Index head_count, Rng& rng, DType dtype = DType::float64);

  Tensor operator()(const Tensor& x, const Tensor& mask = {}) const { return cross(x, x, mask); }

  // With the queries from x, and the keys and values from `memory`.
  Tensor cross(const Tensor& x, const Tensor& memory, const Tensor& mask = {}) const;

  // Where each head looks: [rows, heads, queries, keys].
  Tensor weights(const Tensor& x, const Tensor& memory, const Tensor& mask = {}) const;

  // Sets `query`, `key` and `value` from one layer that has their outputs side by side.
  void set_projections(const Linear& joined);

  constexpr auto fields() { return std::tie(query, key, value, output, heads); }

  Linear query, key, value, output;
  Index heads = 1;
};

struct TransformerOptions {
  Index hidden = 0;  // the width inside the MLP; 0 for four times the block's
  Activation activation = gelu;
  double dropout = 0;      // on the result of each branch
  bool norm_first = true;  // x + f(norm(x)), or else the paper's norm(x + f(x))
  DType dtype = DType::float64;
};

// Two residual branches: attention mixes the positions, then an MLP works on each.
struct TransformerBlock {
  TransformerBlock() = default;
  TransformerBlock(Index width, Index heads, Rng& rng, const TransformerOptions& options = {});

  Tensor operator()(const Tensor& x, Context& context, const Tensor& mask = {}) const;
  constexpr auto fields() {
    return std::tie(attention_norm, attention, mlp_norm, mlp, dropout_rate, norm_first);
  }

  LayerNorm attention_norm;
  MultiHeadAttention attention;
  LayerNorm mlp_norm;
  Mlp mlp;
  double dropout_rate = 0;
  bool norm_first = true;
};

}  // namespace reel::nn
