#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/layers/equivariant.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/layers/softmax_rows.hpp>
#include <reel/nn/layers/unet.hpp>
#include <reel/tests/support/check_op.hpp>
#include <reel/tests/support/files.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

// Checks a layer in training, by its input and all its parameters.
template <class Layer>
Verdict check_layer(const Layer& layer, const Tensor& x, const OpCheckOptions& options = {}) {
  Tensors inputs = parameters(layer);
  Rng noise(9);
  for (Tensor& input : inputs) input += 0.1 * noise.normal(input.shape());  // off ReLU's kink
  inputs.push_back(x);
  const auto run = [&](const Tensors& at) {
    Layer copy = with_parameters(layer, at);
    Rng rng;
    nn::Context context(copy, rng);
    return Tensors{nn::forward(copy, at.back(), context)};
  };
  return check_op(run, inputs, options);
}

}  // namespace

TEST_CASE("the blocks pass the op checker") {
  Rng rng(1);
  const nn::TransformerOptions transformer{.hidden = 3, .dropout = 0.2};
  CHECK(check_layer(nn::TransformerBlock(4, 2, rng, transformer), rng.normal({2, 3, 4}), {2}));
  CHECK(check_layer(nn::ResidualBlock(2, 3, {3}, rng, {.stride = 2}), rng.normal({2, 5, 2}), {2}));
  CHECK(check_layer(nn::UNet(1, 1, {2, 2}, rng, {.size = {3}}), rng.normal({2, 5, 1}), {2}));
  CHECK(check_layer(nn::Residual<nn::Mlp>{{{2, 3, 2}, rng}}, rng.normal({3, 2})));
  CHECK(check_layer(nn::QuarterTurnConv(nn::TurnInput::features, 1, 2, 3, rng),
                    rng.normal({1, 3, 3, 4})));
}

TEST_CASE("masked attention and embeddings pass the op checker") {
  Rng rng(2);
  const auto attend = [](const Tensors& at) {
    nn::Embedding embedding;
    embedding.weight = at[0];
    const Tensor queries = embedding(reshape(indices({0, 2, 2, 1, 0, 0}), {2, 3}));
    const Tensor mask = nn::causal_mask(3) & nn::padding_mask(indices({2, 0}), 3);
    return Tensors{nn::attention_weights(queries, at[1], mask)};
  };
  CHECK(check_op(attend, {rng.normal({3, 2}), rng.normal({2, 3, 2})}));
}

TEST_CASE("the softmax of attention equals the composite one, and passes the op checker") {
  Rng rng(6);
  const Tensor extremes = matrix({{1000, 999}, {-INFINITY, -1000}, {NAN, 1}, {1, NAN}});
  on_every_target([&] {
    for (const Tensor& x : {extremes, rng.normal({70, 37}), rng.normal({2, 3, 16}), ones({3, 0})})
      CHECK(close(nn::softmax_rows(x), softmax(x)));
  });
  CHECK(check_op([](const Tensors& at) { return Tensors{nn::softmax_rows(at[0])}; },
                 {rng.normal({2, 19})}));
}

TEST_CASE("a mask hides later and padded positions, also when rows and heads are equally many") {
  Rng rng(3);
  const nn::MultiHeadAttention attention(6, 2, rng);
  const Tensor x = rng.normal({2, 5, 6});
  const Tensor start = slice(x, 1, 0, 3);
  CHECK(close(slice(attention(x, nn::causal_mask(5)), 1, 0, 3),
              attention(start, nn::causal_mask(3))));
  const Tensor padded = attention(x, nn::padding_mask(indices({3, 0}), 5));
  CHECK(close(select(padded, 0, 0), select(attention.cross(x, start), 0, 0)));
  CHECK(close(select(padded, 0, 1), 0));
  CHECK(fails_with([&] { attention(x, ones({5, 5})); }, {"bool mask"}));
  CHECK(fails_with([&] { nn::MultiHeadAttention(6, 4, rng); }, {"heads divide"}));
}

TEST_CASE("an embedding refuses tokens that it does not have") {
  Rng rng;
  const nn::Embedding embedding(3, 2, rng);
  CHECK(close(embedding(indices({2})), slice(embedding.weight, 0, 2, 3)));
  CHECK(fails_with([&] { embedding(indices({3})); }, {"outside"}));
  CHECK(fails_with([&] { embedding(indices({-1})); }, {"outside"}));
  CHECK(close(select(nn::sinusoidal_positions(2, 4), 0, 1),
              tensor({std::sin(1), std::cos(1), std::sin(0.01), std::cos(0.01)})));
}

TEST_CASE("group convolutions commute with quarter turns") {
  CHECK(close(flatten(nn::quarter_turn(reshape(tensor({1, 2, 3, 4}), {1, 2, 2, 1}))),
              tensor({2, 4, 1, 3})));
  Rng rng(4);
  nn::QuarterTurnConv lift(nn::TurnInput::image, 2, 3, 5, rng);
  lift.bias = rng.normal({3});
  const nn::QuarterTurnConv mix(nn::TurnInput::features, 3, 2, 3, rng);
  const auto features = [&](const Tensor& x) { return mix(nn::max_pool(relu(lift(x)), 2)); };
  const auto summary = [&](const Tensor& x) {
    return nn::global_mean_pool(nn::max_over_turns(features(x)));
  };
  const Tensor x = rng.normal({2, 6, 8, 2});
  for (int turns : {-1, 1, 2}) {
    const Tensor turned = nn::quarter_turn(x, turns);
    CHECK(close(features(turned), nn::quarter_turn_features(features(x), turns)));
    CHECK(close(summary(turned), summary(x)));
  }
}

TEST_CASE("a U-Net keeps odd lengths, and is the same after saving and loading") {
  Rng rng(5);
  const nn::UNet net(2, 3, {3, 4, 5}, rng);
  const Tensor x = rng.normal({2, 11, 9, 2});
  const Tensor y = nn::evaluate(net, x);
  CHECK(y.shape() == Shape{2, 11, 9, 3});
  const TemporaryFolder folder;
  save(folder.path("net.safetensors"), net);
  nn::UNet loaded;
  load(folder.path("net.safetensors"), loaded);
  CHECK(close(compile(nn::evaluate<nn::UNet, Tensor>)(loaded, x), y));
}
