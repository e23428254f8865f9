#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/pair_attention.hpp>
#include <reel/nn/layers/softmax_rows.hpp>

namespace reel::nn {
namespace {

Tensor channels_first(const Tensor& pairs) { return permute(pairs, {0, 3, 1, 2}); }

}  // namespace

PairBlock::PairBlock(Index width, Index pair_width, Index heads, Rng& rng, DType dtype)
    : scores(pair_width, heads, rng, {.dtype = dtype, .bias = false}),
      mlp({width, 2 * width, width}, rng, {.activation = silu, .dtype = dtype}),
      triangle_norm(pair_width, {.dtype = dtype}) {
  if (width % heads != 0)
    fail("PairBlock", "needs a width that its heads divide, got {} and {}.", width, heads);
  for (Linear* layer : {&query, &key, &value, &output})
    *layer = Linear(width, width, rng, {.dtype = dtype});
  for (LayerNorm* norm : {&attention_norm, &mlp_norm, &product_norm})
    *norm = LayerNorm(width, {.dtype = dtype});
  for (Linear* layer : {&left, &right}) *layer = Linear(width, pair_width, rng, {.dtype = dtype});
  for (Linear* layer : {&first_side, &second_side, &from_pair, &update})
    *layer = Linear(pair_width, pair_width, rng, {.dtype = dtype});
}

PairFeatures PairBlock::operator()(const PairFeatures& x) const {
  auto [singles, pairs] = x;
  if (singles.rank() != 3 || pairs.rank() != 4 ||
      pairs.shape().without(3) != singles.shape().with(2, singles.shape(1))) {
    fail("PairBlock",
         "needs [rows, length, width] and [rows, length, length, width], got {} and {}.",
         singles.shape(), pairs.shape());
  }
  const Tensor normed = attention_norm(singles);
  const Index heads = scores.weight.shape(1), each = singles.shape(2) / heads;
  const auto by_head = [&](const Linear& layer) {
    return transpose(reshape(layer(normed), singles.shape().with(2, heads).inserted(3, each)), 1,
                     2);
  };
  const Tensor looks =
      softmax_rows(matmul(by_head(query) / std::sqrt(each), transpose(by_head(key))) +
                   channels_first(scores(pairs)));
  singles += output(reshape(transpose(matmul(looks, by_head(value)), 1, 2), singles.shape()));
  singles += mlp(mlp_norm(singles));

  const Tensor ends = product_norm(singles);
  pairs += unsqueeze(left(ends), 2) * unsqueeze(right(ends), 1);

  const Tensor sides = triangle_norm(pairs);
  const Tensor triangles =
      matmul(channels_first(first_side(sides)), transpose(channels_first(second_side(sides))));
  const Tensor hidden = from_pair(sides) + permute(triangles, {0, 2, 3, 1}) / singles.shape(1);
  return {singles, pairs + update(silu(hidden))};
}

}  // namespace reel::nn
