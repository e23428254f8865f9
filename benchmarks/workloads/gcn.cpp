// One Adam step of a two-layer graph convolutional network on a random sparse graph.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/engine.hpp>
#include <reel/nn/graph/convolution.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::bench {
namespace {

struct Gcn {
  nn::GraphConvolution hidden, output;
};

struct Nodes {
  linalg::SparseMatrix propagation;
  Tensor features, labels;
};

Tensor loss(const Gcn& model, const Nodes& nodes) {
  const Tensor hidden = relu(model.hidden(nodes.propagation, nodes.features));
  return nn::cross_entropy(model.output(nodes.propagation, hidden), nodes.labels);
}

Tensor train_step(Gcn& model, nn::Adam& adam, const Nodes& nodes) {
  const auto [value, gradient] = value_and_grad(loss, model, nodes);
  adam.update(model, gradient);
  return value;
}

Measurement measure(const Settings& settings) {
  const Index count = settings["nodes"];
  const Index links = settings["degree"] / 2;
  const nn::Graph graph = nn::undirected_graph(
      count, flatten(broadcast_to(unsqueeze(arange(count), 1), {count, links})),
      choices(3, count * links, count));
  const Nodes nodes{nn::propagation_matrix(graph, nn::Propagation::kipf, DType::float32),
                    uniform(1, {count, settings["features"]}),
                    choices(2, count, settings["classes"])};
  Gcn model{nn::GraphConvolution(layer(0, settings["features"], settings["hidden"])),
            nn::GraphConvolution(layer(1, settings["hidden"], settings["classes"]))};
  nn::Adam adam(model);
  const auto step = compile(train_step);
  return measure_training(step, model, adam, nodes);
}

const bool added = add_workload({
    .name = "gcn",
    .summary = "A training step of a graph convolutional network, in float32",
    .defaults = {{{"nodes", "2708"},
                  {"degree", "4"},
                  {"features", "128"},
                  {"hidden", "64"},
                  {"classes", "7"}}},
    .large = {{{"nodes", "50000"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
