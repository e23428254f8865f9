#include <reel/nn/nn.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {

TEST_CASE("a linear layer is x W + b") {
  const nn::Linear layer(matrix({{1, 2, 3}, {4, 5, 6}}), tensor({1, 0, -1}));
  CHECK(close(layer(matrix({{1, -1}})), matrix({{-2, -3, -4}})));
  CHECK(fails_with([&] { layer(ones({2, 5})); }, {"Linear", "[rows, 2]", "[2, 5]"}));
}

TEST_CASE("first weights have Glorot's or He's variance") {
  Rng rng(1);
  CHECK(close(variance(nn::Linear(300, 100, rng).weight) * 200, 1, 0.01));
  CHECK(close(variance(nn::Linear(300, 100, rng, {nn::Initialization::he}).weight) * 150, 1, 0.01));
}

TEST_CASE("an Mlp is differentiable in all its layers") {
  Rng rng(1);
  const nn::Mlp model({2, 5, 3, 1}, rng);
  const Tensor x = rng.normal({4, 2});
  CHECK(parameters(model).size() == 6);
  CHECK(close(model(x), model.layers[2](tanh(model.layers[1](tanh(model.layers[0](x)))))));
  CHECK(check_gradient([&](const nn::Mlp& at) { return at(x); }, model).passed);
}

TEST_CASE("activations") {
  const auto all = [](const Tensors& x) {
    return Tensors{nn::leaky_relu(x[0]), nn::gelu(x[0]), nn::silu(x[0])};
  };
  CHECK(check_op(all, {Rng(1).normal({9})}));
  CHECK(close(join(all({tensor({-1})})), tensor({-0.01, -0.158655253931, -0.268941421370})));
}

}  // namespace reel::testing
