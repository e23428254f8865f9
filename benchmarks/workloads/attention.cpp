// One Adam step of a transformer block.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/engine.hpp>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::bench {
namespace {

using nn::TransformerBlock;

Tensor train_step(TransformerBlock& block, nn::Adam& adam, const Tensor& x, const Tensor& target) {
  const auto loss = [&](const TransformerBlock& at) {
    return nn::mse(nn::evaluate(at, x), target);
  };
  const auto [value, gradient] = value_and_grad(loss, block);
  adam.update(block, gradient);
  return value;
}

TransformerBlock initial_block(Index width, Index heads) {
  Rng unused;
  TransformerBlock block(width, heads, unused, {.activation = relu, .dtype = DType::float32});
  block.attention.set_projections(layer(0, width, 3 * width));
  block.attention.output = layer(1, width, width);
  block.mlp.layers = {layer(2, width, 4 * width), layer(3, 4 * width, width)};
  return block;
}

Measurement measure(const Settings& settings) {
  TransformerBlock block = initial_block(settings["dim"], settings["heads"]);
  nn::Adam adam(block);
  const Shape shape{settings["batch"], settings["length"], settings["dim"]};
  const Tensor x = uniform(1, shape);
  const Tensor target = uniform(2, shape);
  const auto step = compile(train_step);
  return measure_training(step, block, adam, x, target);
}

const bool added = add_workload({
    .name = "attention",
    .summary = "A training step of a transformer block, in float32",
    .defaults = {{{"dim", "64"}, {"heads", "4"}, {"length", "64"}, {"batch", "16"}}},
    .large = {{{"dim", "128"}, {"length", "128"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
