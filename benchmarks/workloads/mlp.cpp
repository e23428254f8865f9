// One Adam step of a ReLU classifier.
#include <reel/benchmarks/workload.hpp>
#include <reel/nn/nn.hpp>

namespace reel::bench {
namespace {

Tensor loss(const nn::Mlp& model, const Tensor& x, const Tensor& labels) {
  return nn::cross_entropy(model(x), labels);
}

Tensor train_step(nn::Mlp& model, nn::Adam& adam, const Tensor& x, const Tensor& labels) {
  const auto [value, gradient] = value_and_grad(loss, model, x, labels);
  adam.update(model, gradient);
  return value;
}

Measurement measure(const Settings& settings) {
  std::vector<Index> widths(settings["depth"] + 2, settings["width"]);
  widths.front() = settings["inputs"];
  widths.back() = settings["classes"];
  nn::Mlp model = network(widths, relu);
  nn::Adam adam(model);
  const Tensor x = uniform(1, {settings["batch"], settings["inputs"]});
  const Tensor labels = choices(2, settings["batch"], settings["classes"]);
  const auto step = compile(train_step);
  return measure_training(step, model, adam, x, labels);
}

const bool added = add_workload({
    .name = "mlp",
    .summary = "A training step of a ReLU classifier, in float32",
    .defaults =
        {{{"inputs", "40"}, {"width", "100"}, {"depth", "2"}, {"classes", "10"}, {"batch", "100"}}},
    .large = {{{"inputs", "784"}, {"width", "512"}, {"batch", "256"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
