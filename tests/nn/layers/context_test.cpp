#include <reel/engine/compile/compile.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/normalization.hpp>
#include <reel/tests/support/check_op.hpp>

using namespace reel;
using namespace reel::testing;

namespace {

struct Chain {
  std::vector<nn::BatchNorm> norms;
  nn::Dropout dropout;

  Tensor operator()(Tensor x, nn::Context& context) const {
    for (const nn::BatchNorm& norm : norms) x = 2 * norm(x, context) + 1;
    return dropout(x, context);
  }
};

Chain chain_of_copies() { return {std::vector(3, nn::BatchNorm(2)), {0.25}}; }

Tensor train_step(Chain& model, Rng& rng, const Tensor& x) {
  nn::Context context(model, rng);
  const auto [loss, gradient] =
      value_and_grad([&](const Chain& at) { return mean(sin(at(x, context))); }, model);
  const Tensors slopes = parameters(gradient);
  update_parameters(model, [&](const Tensor& w, std::size_t i) { return w - 0.1 * slopes[i]; });
  context.commit(model);
  return loss;
}

}  // namespace

TEST_CASE("batch norm keeps running statistics, and each copy of a layer keeps its own") {
  Chain model = chain_of_copies();
  Rng rng(1);
  train_step(model, rng, matrix({{1, 10}, {3, 30}}));
  CHECK(close(model.norms[0].running_mean, tensor({0.2, 2})));
  CHECK(close(model.norms[0].running_variance, tensor({1.1, 20.9})));
  CHECK(close(model.norms[1].running_mean, 0.1));
  CHECK(close(model.norms[2].running_variance, 1.7, 1e-5));
}

TEST_CASE("a batch norm that is used twice in a pass is updated twice") {
  nn::BatchNorm norm(1);
  Rng rng;
  nn::Context context(norm, rng);
  for (int use = 0; use < 2; ++use) norm(matrix({{0}, {2}}), context);
  CHECK(close(norm.running_mean, 0));
  context.commit(norm);
  CHECK(close(norm.running_mean, 0.19));
  CHECK(fails_with([&] { nn::BatchNorm(1)(matrix({{0}, {2}}), context); }, {"not made for"}));
}

TEST_CASE("compiled training draws the same masks and keeps the same statistics as eager") {
  Chain eager = chain_of_copies();
  Chain compiled = eager;
  Rng eager_rng(2);
  Rng compiled_rng(2);
  const Tensor x = Rng(3).normal({300, 5, 2});
  const auto step = compile(train_step);
  for (int i = 0; i < 4; ++i) {
    CHECK(close(step(compiled, compiled_rng, x), train_step(eager, eager_rng, x), 1e-11));
  }
  CHECK(step.recordings() == 1);
  const auto predict = compile(nn::evaluate<Chain, Tensor>);
  CHECK(close(predict(compiled, x), nn::evaluate(eager, x), 1e-10));
}

TEST_CASE("batch norm refuses one row in training, changes nothing, and evaluates it") {
  Chain model = chain_of_copies();
  Rng rng;
  const Tensor row = matrix({{1, 2}});
  CHECK(fails_with([&] { train_step(model, rng, row); }, {"BatchNorm", "two values", "[1, 2]"}));
  CHECK(fails_with([&] { compile(train_step)(model, rng, row); }, {"two values"}));
  CHECK(close(model.norms[0].running_mean, 0));
  CHECK(close(model.norms[0].running_variance, 1));
  CHECK(close(nn::evaluate(model.norms[0], row), row, 1e-5));
}

TEST_CASE("dropout keeps the mean, draws afresh, and does nothing in evaluation") {
  nn::Dropout layer{0.25};
  Rng rng(4);
  nn::Context context(layer, rng);
  const Tensor x = ones({20000});
  const Tensor first = layer(x, context);
  CHECK(close(mean(first), 1, 0.01));
  CHECK(close(mean(first == 0), 0.25, 0.01));
  CHECK(!close(layer(x, context), first));
  CHECK(same_bits(nn::evaluate(layer, x), x));
  CHECK(fails_with([&] { nn::dropout(x, 1, context); }, {"rate", "got 1"}));
}

TEST_CASE("the normalisations and dropout pass the op checker") {
  Rng rng(5);
  const auto layers = [](const Tensors& at) {
    auto batch = with_parameters(nn::BatchNorm(3, {.dtype = at[0].dtype()}), {at[1], at[2]});
    const auto layer = with_parameters(nn::LayerNorm(3), {at[1], at[2]});
    Rng masks(6);
    nn::Context context(batch, masks);
    return Tensors{batch(at[0], context), nn::evaluate(batch, at[0]), layer(at[0]),
                   nn::dropout(at[0], 0.5, context)};
  };
  CHECK(check_op(layers, {rng.normal({4, 2, 3}), rng.normal({3}), rng.normal({3})}));
}
