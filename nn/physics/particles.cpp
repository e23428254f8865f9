#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/graph/radius.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/physics/particles.hpp>

namespace reel::nn {
namespace {

void check_paths(const Tensor& paths, const Tensor& low) {
  if (paths.rank() != 4 || paths.size() == 0 || paths.shape(1) < 3 ||
      low.shape() != Shape{paths.shape(3)}) {
    fail("ParticleSimulator",
         "needs paths [runs, at least 3 steps, particles, axes] and corners [axes], got {} and {}.",
         paths.shape(), low.shape());
  }
  if (all(is_finite(paths)).item() == 0) fail("ParticleSimulator", "needs finite paths.");
}

Tensor differences(const Tensor& paths) {
  return slice(paths, 1, 1, to_end) - slice(paths, 1, 0, -1);
}

double typical_size(const Tensor& x) {
  const double size = sqrt(mean(square(x))).item();
  return size > 0 ? size : 1;
}

Tensor train_step(ParticleSimulator& simulator, Adam& adam, const Graph& graph,
                  const Tensor& positions, const Tensor& velocities, const Tensor& accelerations) {
  const auto loss = [&](const ParticleSimulator& at) {
    return mean(square((at(graph, positions, velocities) - accelerations) / at.acceleration_scale));
  };
  const auto [value, gradient] = value_and_grad(loss, simulator);
  adam.update(simulator, gradient);
  return value;
}

}  // namespace

ParticleSimulator::ParticleSimulator(const Tensor& paths, Rng& rng,
                                     const ParticleSimulatorOptions& options)
    : low(options.low), high(options.high), radius(options.radius) {
  if (!low.defined() || !high.defined() || low.shape() != high.shape() || !(radius > 0))
    fail("ParticleSimulator", "needs a positive radius, and the box's corners .low and .high.");
  check_paths(paths, low);
  velocity_scale = typical_size(differences(paths));
  acceleration_scale = typical_size(differences(differences(paths)));
  const Index axes = low.size(), width = options.width;
  const MlpOptions layers{.activation = relu, .dtype = options.dtype};
  node_encoder = Mlp({3 * axes, width, width}, rng, layers);
  edge_encoder = Mlp({2 * axes + 1, width, width}, rng, layers);
  for (Index i = 0; i < options.rounds; ++i)
    rounds.push_back({width, width, width, rng, {.activation = relu, .dtype = options.dtype}});
  decoder = Mlp({width, width, axes}, rng, layers);
}

Graph ParticleSimulator::neighbours(const Tensor& positions) const {
  std::vector<Graph> scenes;
  scenes.reserve(positions.shape(0));
  for (Index scene = 0; scene < positions.shape(0); ++scene)
    scenes.push_back(radius_graph(select(positions, 0, scene), radius));
  const Graph graph = batch_graphs(scenes);
  // Fewer edges than nodes cost little, and would take many small sizes.
  return pad_edges(graph, padded_size(std::max(graph.edges(), graph.nodes)));
}

Tensor ParticleSimulator::operator()(const Graph& graph, const Tensor& positions,
                                     const Tensor& velocities) const {
  if (positions.rank() != 3 || positions.shape(2) != low.size() ||
      velocities.shape() != positions.shape()) {
    fail("ParticleSimulator",
         "needs positions and velocities [scenes, particles, {}], got {} and {}.", low.size(),
         positions.shape(), velocities.shape());
  }
  const Tensor x = reshape(positions, {-1, low.size()});
  const Tensor v = reshape(velocities, x.shape()) / velocity_scale;
  const auto along_edges = [&](const Tensor& values) {
    return gather(values, graph.senders) - gather(values, graph.receivers);
  };
  // The network sees no absolute position: only walls and neighbours within the radius.
  const Tensor walls = relu(1 - concat({x - low, high - x}, 1) / radius);
  const Tensor gaps = along_edges(x) / radius;
  const Tensor pairs = concat({gaps, 1 - norm(gaps, 1, Keep::axes), along_edges(v)}, 1);

  const DType dtype = decoder.layers[0].weight.dtype();
  GraphFeatures state{node_encoder(cast(concat({v, walls}, 1), dtype)),
                      edge_encoder(cast(pairs, dtype))};
  for (const MessagePassing& pass : rounds) {
    const GraphFeatures change = pass(graph, state);
    state = {state.nodes + change.nodes, state.edges + change.edges};
  }
  return acceleration_scale * reshape(cast(decoder(state.nodes), x.dtype()), positions.shape());
}

ParticleTraining train_simulator(ParticleSimulator& simulator, const Tensor& paths,
                                 const ParticleTrainOptions& options) {
  check_paths(paths, simulator.low);
  if (options.batch_size < 1 || !(options.learning_rate > 0) || !(options.noise >= 0))
    fail("train_simulator", "needs a positive batch size and rate, and noise of 0 or more.");
  const auto scenes = [&](Index first) {
    return dense(reshape(slice(paths, 1, first, first + paths.shape(1) - 2),
                         {-1, paths.shape(2), paths.shape(3)}));
  };
  const Tensor positions = scenes(1), velocities = positions - scenes(0);
  const Tensor accelerations = scenes(2) - positions - velocities;

  Rng rng = method_rng(options.seed);
  Adam adam(simulator);
  const auto step = compile(train_step);
  const Schedule schedule = warm_up(0.03, cosine_decay());
  ParticleTraining result;
  for (Index done = 0; done < options.steps; ++done) {
    const Tensor rows = rng.integers({options.batch_size}, positions.shape(0));
    const Tensor noise = options.noise * simulator.acceleration_scale *
                         rng.normal(positions.shape().with(0, rows.size()), paths.dtype());
    const Tensor disturbed = gather(positions, rows) + noise;
    const Graph graph = simulator.neighbours(disturbed);
    const double fraction = static_cast<double>(done) / static_cast<double>(options.steps);
    adam.learning_rate =
        scalar(options.learning_rate * schedule(fraction), adam.learning_rate.dtype());
    ParticleSimulator next = simulator;
    const double loss = step(next, adam, graph, disturbed, gather(velocities, rows) + noise,
                             gather(accelerations, rows) - noise)
                            .item();
    if (!std::isfinite(loss))
      fail<NumericalError>("train_simulator", "at step {} the loss is {}.", done + 1, loss);
    simulator = std::move(next);
    result.losses.push_back(loss);
    result.edges.push_back(sum(graph.is_real).item());
    if (options.monitor &&
        !options.monitor({.step = done + 1, .steps = options.steps, .loss = loss}))
      break;
  }
  result.recordings = step.recordings();
  return result;
}

Tensor roll_out(const ParticleSimulator& simulator, Tensor positions, Tensor velocities,
                Index steps) {
  const auto accelerate = compile_closure(
      [&](const Graph& graph, const Tensor& x, const Tensor& v) { return simulator(graph, x, v); });
  Tensors path{positions};
  for (Index step = 0; step < steps; ++step) {
    velocities += accelerate(simulator.neighbours(positions), positions, velocities);
    path.push_back(positions += velocities);
  }
  return stack(path, 1);
}

}  // namespace reel::nn
