// How the activation and the first weights decide whether a gradient reaches the early layers, and
// how a ReLU unit dies.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

using nn::Initialization;

struct Choice {
  std::string key, name;
  nn::Activation activation;
  Initialization initialization;
};

Tensor leaky(const Tensor& x) { return nn::leaky_relu(x, 0.1); }

// What each hidden layer passes to its activation, and then the output.
Tensors layer_sums(const nn::Mlp& model, const Tensor& x, Tape& tape) {
  Tensors sums;
  for (const nn::Linear& layer : model.layers) {
    sums.push_back(tape.watch(layer(sums.empty() ? x : model.activation(sums.back()))));
  }
  return sums;
}

// The log of the root mean square of d output / d sums, for each hidden layer of a new network.
Tensor log_gradient_sizes(const Choice& choice, Index depth, Index width, Rng& rng) {
  const nn::Mlp model(std::vector<Index>(depth + 2, width), rng,
                      {choice.activation, choice.initialization});
  Tape tape;
  Tensors sums = layer_sums(model, rng.normal({32, width}), tape);
  const Tensor probe = sum(sums.back() * rng.normal(sums.back().shape()));
  sums.pop_back();
  return log(mean(square(stack(tape.gradient(probe, sums, After::close))), {1, 2})) / 2;
}

void gradients_by_depth(Demo& demo, Rng& rng) {
  constexpr Index depth = 30;
  const Index networks = demo.choose(1, 10, 100);
  const std::vector<std::pair<Choice, std::string>> choices{
      {{"sigmoid", "sigmoid, Glorot", sigmoid, Initialization::glorot}, "at most 0.25"},
      {{"tanh", "tanh, Glorot", tanh, Initialization::glorot}, "a little below 1"},
      {{"relu_glorot", "ReLU, Glorot", relu, Initialization::glorot}, "0.707 if infinitely wide"},
      {{"relu", "ReLU, He", relu, Initialization::he}, "1 if infinitely wide"},
      {{"leaky_relu", "leaky ReLU, He", leaky, Initialization::he}, "1.005 if infinitely wide"}};
  demo.report.section("Gradient size by depth");
  demo.report.text(
      "On its way back, the gradient is multiplied by each layer's weights and slopes, so any "
      "factor but 1 grows or shrinks it exponentially. ReLU passes half of the variance, and He's "
      "weights have twice Glorot's variance to make up for that.");
  Plot& sizes = demo.report.plot("Gradient at the start of training", "layer", "root mean square");
  sizes.log_y().y_range(1e-8, 10).caption("The sigmoid's gradient goes on falling below the plot.");
  Plot& shapes = demo.report.plot("Activations", "x", "activation");
  for (const auto& [choice, expected] : choices) {
    Tensor logs = zeros({depth});
    for (Index i = 0; i < networks; ++i)
      logs += log_gradient_sizes(choice, depth, 128, rng) / networks;
    demo.metric(choice.key + "_factor",
                std::exp((logs.at({0}) - logs.at({depth - 1})) / (depth - 1)),
                "per layer; " + expected);
    sizes.history(exp(logs), choice.name);
    const Tensor x = linspace(-3, 3, 121);
    if (choice.key != "relu_glorot") shapes.line(x, choice.activation(x), choice.key);
  }
}

// The fraction of the hidden units that no example gives any gradient.
double dead_fraction(const nn::Mlp& model, const Tensor& x) {
  Tape tape;
  Tensors sums = layer_sums(model, x, tape);
  sums.pop_back();
  const auto total = [&](const Tensor& z) { return sum(model.activation(z)); };
  return mean(cast(all(grad(total, concat(sums, 1)) == 0, 0), DType::float64)).item();
}

void dead_units(Demo& demo, Rng& rng) {
  const Tensor x = rng.normal({512, 4});
  const nn::Examples data{x, sum(sin(2 * x), 1, Keep::axes)};
  const auto loss = [](const nn::Mlp& model, const nn::Examples& batch) {
    return nn::mse(model(batch.x), batch.y);
  };
  const std::vector<double> rates{0.001, 0.003, 0.01, 0.03, 0.1};
  demo.report.section("Dead units");
  demo.report.text(
      "A large step can push a ReLU unit below zero for every example. Its slope is then zero, so "
      "its own weights never bring it back. A leaky ReLU keeps a slope of 0.1 there.");
  Plot& dead = demo.report.plot("Units with no gradient", "learning rate", "fraction").log_x();
  Plot& errors = demo.report.plot("Training error", "learning rate", "mean square").log_x().log_y();
  for (const Choice& choice : {Choice{"relu", "ReLU", relu, Initialization::he},
                               Choice{"leaky_relu", "leaky ReLU", leaky, Initialization::he}}) {
    std::vector<double> fractions, losses;
    for (const double rate : rates) {
      Rng same_start = rng;
      nn::Mlp model({4, 48, 48, 48, 1}, same_start, {choice.activation, choice.initialization});
      nn::train(model, loss, data,
                {.epochs = demo.choose(5, 200, 1000),
                 .batch_size = 32,
                 .learning_rate = rate,
                 .schedule = nn::cosine_decay(),
                 .seed = demo.seed,
                 .monitor = monitor(choice.name)});
      fractions.push_back(dead_fraction(model, x));
      losses.push_back(loss(model, data).item());
    }
    demo.metric(choice.key + "_dead", fractions.back(), "of the units, at learning rate 0.1");
    dead.line(rates, fractions, choice.name);
    errors.line(rates, losses, choice.name);
  }
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  gradients_by_depth(demo, rng);
  dead_units(demo, rng);
}

const bool registered = add_demo({
    .name = "activations",
    .topic = Topic::networks,
    .question = "Activations, vanishing gradients and dead units",
    .run = run,
});

}  // namespace
}  // namespace reel::app
