// A graph network simulator (Sanchez-Gonzalez and others, 2020). It encodes the particles and the
// pairs within a radius, passes messages, and decodes each particle's acceleration. Time is counted
// in steps: a velocity is a difference of positions, and an acceleration a second difference.
#pragma once

#include <reel/nn/graph/message_passing.hpp>
#include <reel/nn/train/options.hpp>

namespace reel::nn {

struct ParticleSimulatorOptions {
  double radius = 0.1;
  Tensor low, high;  // [axes]: opposite corners of the box
  Index width = 32;
  Index rounds = 2;
  DType dtype = DType::float64;
};

struct ParticleSimulator {
  ParticleSimulator() = default;
  // `paths` is [runs, steps, particles, axes]. It sets the scales of velocity and acceleration.
  ParticleSimulator(const Tensor& paths, Rng& rng, const ParticleSimulatorOptions& options);

  // The radius graph of each scene of [scenes, particles, axes], batched. Its edges are padded to
  // one of a few counts, so that a compiled step is recorded only a few times.
  Graph neighbours(const Tensor& positions) const;

  // Accelerations, from positions and velocities; all are [scenes, particles, axes].
  Tensor operator()(const Graph& graph, const Tensor& positions, const Tensor& velocities) const;
  constexpr auto fields() {
    return std::tie(node_encoder, edge_encoder, rounds, decoder, low, high, radius, velocity_scale,
                    acceleration_scale);
  }

  Mlp node_encoder, edge_encoder;
  std::vector<MessagePassing> rounds;
  Mlp decoder;
  Frozen low, high;
  double radius = 0.1, velocity_scale = 1, acceleration_scale = 1;
};

struct ParticleTrainOptions {
  Index steps = 2000;
  Index batch_size = 4;          // scenes
  double learning_rate = 0.005;  // at first; it decays along a cosine
  double noise = 0.05;           // on the last step taken, as a fraction of acceleration_scale
  std::uint64_t seed = 0;
  TrainMonitor monitor;
};

struct ParticleTraining {
  std::vector<double> losses, edges;  // at each step; the edges are counted without padding
  Index recordings = 0;
};

// Fits single steps of `paths`. Each starts from a disturbed state and must reach the true next
// velocity, which teaches the network to damp the errors that it will make in a roll-out.
ParticleTraining train_simulator(ParticleSimulator& simulator, const Tensor& paths,
                                 const ParticleTrainOptions& options = {});

// [scenes, steps + 1, particles, axes], starting with `positions`.
Tensor roll_out(const ParticleSimulator& simulator, Tensor positions, Tensor velocities,
                Index steps);

}  // namespace reel::nn
