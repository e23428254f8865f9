// One Adam step of a convolutional classifier.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/engine.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::bench {
namespace {

struct Classifier {
  nn::Conv first, second;
  nn::Linear output;

  Tensor operator()(const Tensor& x) const {
    const Tensor hidden = nn::max_pool(relu(second(nn::max_pool(relu(first(x)), 2))), 2);
    return output(reshape(hidden, {x.shape(0), -1}));
  }
};

Tensor train_step(Classifier& model, nn::Adam& adam, const Tensor& images, const Tensor& labels) {
  const auto loss = [&](const Classifier& at) { return nn::cross_entropy(at(images), labels); };
  const auto [value, gradient] = value_and_grad(loss, model);
  adam.update(model, gradient);
  return value;
}

nn::Conv convolution(std::uint64_t number, Index inputs, Index outputs) {
  const nn::Linear on_patches = layer(number, 9 * inputs, outputs);
  return {reshape(on_patches.weight, {3, 3, inputs, outputs}), on_patches.bias, {.padding = 1}};
}

Measurement measure(const Settings& settings) {
  const Index side = settings["side"];
  Classifier model{convolution(0, 1, settings["c1"]),
                   convolution(1, settings["c1"], settings["c2"]),
                   layer(2, (side / 4) * (side / 4) * settings["c2"], settings["classes"])};
  nn::Adam adam(model);
  const Tensor images = uniform(1, {settings["batch"], side, side, 1});
  const Tensor labels = choices(2, settings["batch"], settings["classes"]);
  const auto step = compile(train_step);
  return measure_training(step, model, adam, images, labels);
}

const bool added = add_workload({
    .name = "cnn",
    .summary = "A training step of a convolutional classifier, in float32",
    .defaults = {{{"side", "28"}, {"c1", "16"}, {"c2", "32"}, {"classes", "10"}, {"batch", "64"}}},
    .large = {{{"c1", "32"}, {"c2", "64"}, {"batch", "128"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
