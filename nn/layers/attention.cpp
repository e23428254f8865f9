#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/softmax_rows.hpp>

namespace reel::nn {
namespace {

// [rows, length, width] -> [rows, heads, length, width / heads].
Tensor split_heads(const Tensor& x, Index heads) {
  return transpose(reshape(x, {x.shape(0), x.shape(1), heads, x.shape(2) / heads}), 1, 2);
}

}  // namespace

Tensor attention_weights(const Tensor& queries, const Tensor& keys, const Tensor& mask) {
  const double scale = 1 / std::sqrt(static_cast<double>(queries.shape(-1)));
  const Tensor scores = matmul(scale * queries, transpose(keys));
  if (!mask.defined()) return softmax_rows(scores);
  if (mask.dtype() != DType::boolean || mask.rank() == 0 ||
      !broadcasts_to(mask.shape(), scores.shape())) {
    fail("attention",
         "needs a bool mask that broadcasts to {}, true where a query may look, got {}.",
         scores.shape(), mask.type());
  }
  // A finite floor, since a row of nothing but -infinity would have a softmax of NaN.
  const double lowest = scores.dtype() == DType::float32 ? std::numeric_limits<float>::lowest()
                                                         : std::numeric_limits<double>::lowest();
  return softmax_rows(where(mask, scores, lowest)) * mask;
}

Tensor causal_mask(Index length) { return unsqueeze(arange(length), 1) >= arange(length); }

Tensor padding_mask(const Tensor& lengths, Index length) {
  if (lengths.rank() != 1) fail("padding_mask", "needs a length per row, got {}.", lengths.shape());
  return arange(length) < reshape(lengths, {lengths.size(), 1, 1});
}

MultiHeadAttention::MultiHeadAttention(Index width, Index head_count, Rng& rng, DType dtype)
    : heads(head_count) {
  if (heads < 1 || width % heads != 0) {
    fail("MultiHeadAttention", "needs a width that its heads divide, got {} and {}.", width, heads);
  }
  for (Linear* layer : {&query, &key, &value, &output})
    *layer = Linear(width, width, rng, {.dtype = dtype});
}

void MultiHeadAttention::set_projections(const Linear& joined) {
  const auto third = [](const Tensor& x, int i) { return dense(split(x, -1, 3)[i]); };
  for (int i = 0; Linear * layer : {&query, &key, &value}) {
    *layer = {third(joined.weight, i), joined.bias.defined() ? third(joined.bias, i) : Tensor{}};
    ++i;
  }
}

Tensor MultiHeadAttention::weights(const Tensor& x, const Tensor& memory,
                                   const Tensor& mask) const {
  if (x.rank() != 3 || memory.rank() != 3 || x.shape(0) != memory.shape(0)) {
    fail("MultiHeadAttention", "needs shapes [rows, length, width], got {} and {}.", x.shape(),
         memory.shape());
  }
  return attention_weights(split_heads(query(x), heads), split_heads(key(memory), heads),
                           mask.defined() && mask.rank() == 3 ? unsqueeze(mask, 1) : mask);
}

Tensor MultiHeadAttention::cross(const Tensor& x, const Tensor& memory, const Tensor& mask) const {
  const Tensor looks = weights(x, memory, mask);
  const Tensor mixed = matmul(looks, split_heads(value(memory), heads));
  return output(reshape(transpose(mixed, 1, 2), x.shape()));
}

TransformerBlock::TransformerBlock(Index width, Index heads, Rng& rng,
                                   const TransformerOptions& options)
    : attention_norm(width, {.dtype = options.dtype}),
      attention(width, heads, rng, options.dtype),
      mlp_norm(width, {.dtype = options.dtype}),
      mlp({width, options.hidden == 0 ? 4 * width : options.hidden, width}, rng,
          {.activation = options.activation, .dtype = options.dtype}),
      dropout_rate(options.dropout),
      norm_first(options.norm_first) {}

Tensor TransformerBlock::operator()(const Tensor& x, Context& context, const Tensor& mask) const {
  const auto residual = [&](const Tensor& input, const LayerNorm& norm, const auto& branch) {
    const Tensor total =
        input + dropout(branch(norm_first ? norm(input) : input), dropout_rate, context);
    return norm_first ? total : norm(total);
  };
  const auto attend = [&](const Tensor& input) { return attention(input, mask); };
  return residual(residual(x, attention_norm, attend), mlp_norm, mlp);
}

}  // namespace reel::nn
