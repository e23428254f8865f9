// Learning a molecule's energy from energies and forces. Symmetry can be built into the network,
// through distances or spherical harmonics, or taught by turning the training frames.
#include <cmath>
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/molecules/xyz.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/activations.hpp>
#include <reel/nn/physics/atoms/geometry.hpp>
#include <reel/nn/physics/atoms/potential.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

// Methanol with Morse bonds and springs in the cosines of its angles, in kcal/mol and angstroms.
MoleculeFrames toy_methanol(Index count, Rng& rng) {
  const Tensor rest = matrix({{0, 0, 0},
                              {1.43, 0, 0},
                              {1.74, 0.91, 0},
                              {-0.36, -1.03, 0},
                              {-0.36, 0.51, 0.89},
                              {-0.36, 0.51, -0.89}});
  const auto lengths_and_cosines = [](const Tensor& x) {
    const Tensor bonds =
        gather(x, indices({1, 2, 3, 4, 5}), -2) - gather(x, indices({0, 1, 0, 0, 0}), -2);
    const Tensor units = bonds / norm(bonds, -1, Keep::axes);
    return std::pair(norm(bonds, -1), sum(gather(units, indices({0, 0, 0, 0, 2, 2, 3}), -2) *
                                              gather(units, indices({1, 2, 3, 4, 3, 4, 4}), -2),
                                          -1));
  };
  const auto energy = [&](const Tensor& x) {
    const auto [lengths, cosines] = lengths_and_cosines(x);
    const auto [rest_lengths, rest_cosines] = lengths_and_cosines(rest);
    return 100 * sum(square(1 - exp(1.8 * (rest_lengths - lengths))), -1) +
           50 * sum(square(cosines - rest_cosines), -1);
  };
  return {indices({6, 8, 1, 1, 1, 1}),
          nn::with_forces(energy, rest + 0.05 * rng.normal({count, 6, 3}))};
}

nn::Frames turned(const nn::Frames& frames, Rng& rng) {
  const Tensor turns = nn::random_rotations(frames.energies.size(), rng);
  return {matmul(frames.positions, turns), frames.energies, matmul(frames.forces, turns)};
}

// A plain network on the coordinates, which knows nothing of rotations.
struct Plain {
  Tensor operator()(const Tensor& /*elements*/, const Tensor& positions) const {
    const Tensor centred = positions - mean(positions, 1, Keep::axes);
    const Tensor rows = reshape(centred, {positions.shape(0), -1});
    return scale * cast(flatten(network(cast(rows, network.layers[0].weight.dtype()))),
                        DType::float64) +
           offset;
  }
  nn::Mlp network;
  double scale = 1, offset = 0;
};

struct Task {
  Tensor elements;
  nn::Frames train, test;
};

// Trains in float32, and returns the energy in float64.
template <class Model>
nn::Energy learn(Demo& demo, const Task& task, Model model, Index steps, Plot& losses,
                 const std::string& name, bool augment = false) {
  const auto loss = [&](const Model& at, const nn::Frames& batch, nn::Context& context) {
    return nn::force_matching_loss([&](const Tensor& x) { return at(task.elements, x); },
                                   augment ? turned(batch, context.rng()) : batch);
  };
  constexpr Index batch_size = 4;
  const Index batches = nn::batch_count(batch_size, task.train.energies.size());
  const nn::History history = nn::train(model, loss, task.train,
                                        {.epochs = (steps + batches - 1) / batches,
                                         .batch_size = batch_size,
                                         .learning_rate = demo.choose(0.005, 0.005, 0.003),
                                         .schedule = nn::warm_up(0.03, nn::cosine_decay()),
                                         .seed = demo.seed,
                                         .monitor = monitor(name)});
  losses.history(history.train_loss, name);
  update_parameters(model, [](const Tensor& w, std::size_t) { return cast(w, DType::float64); });
  return [model, elements = task.elements](const Tensor& x) { return model(elements, x); };
}

// A few frames at a time, since the tape holds every pair of atoms.
nn::Frames predict(const nn::Energy& energy, const Tensor& positions) {
  Tensors energies, forces;
  for (Index start = 0, count = positions.shape(0); start < count; start += 8) {
    const nn::Frames part =
        nn::with_forces(energy, slice(positions, 0, start, std::min(start + 8, count)));
    energies.push_back(part.energies);
    forces.push_back(part.forces);
  }
  return {positions, concat(energies), concat(forces)};
}

// The largest change in the forces when they are turned before, and not after, the network.
Tensor rotation_error(const nn::Energy& energy, const Tensor& positions, Rng& rng) {
  const nn::Frames expected = turned(nn::with_forces(energy, slice(positions, 0, 0, 2)), rng);
  return max(abs(nn::with_forces(energy, expected.positions).forces - expected.forces));
}

void run_dynamics(Demo& demo, const Task& task, const nn::Energy& energy, double force_scale) {
  const Tensor start = select(task.test.positions, 0, 0);
  // A step that follows the forces is about a quarter of a femtosecond in any unit of energy.
  const nn::Motion motion = nn::molecular_dynamics(
      energy, atomic_masses(task.elements), start, zeros_like(start),
      {.time_step = 0.025 / std::sqrt(force_scale), .steps = demo.choose(30, 500, 2000)});
  const Tensor potential = motion.potential - select(motion.potential, 0, 0);
  const Tensor total = potential + motion.kinetic;
  demo.metric("energy_drift", max(abs(total)) / mean(motion.kinetic),
              "of the mean kinetic energy, at most");
  demo.report.plot("Molecular dynamics", "step", "change in energy")
      .history(motion.kinetic, "kinetic")
      .history(potential, "potential")
      .history(total, "total")
      .caption("A test frame is let go from rest, and moves by the equivariant network's forces.");
}

Task prepare(Demo& demo, Rng& rng) {
  const MoleculeFrames data =
      demo.data.empty() ? toy_methanol(demo.choose(40, 1000, 1000), rng) : read_xyz(demo.data);
  const nn::Frames frames = without_repeats(data.frames);
  const Index count = frames.energies.size();
  if (!demo.data.empty()) {
    demo.note_input(demo.data,
                    fmt::format("{} frames of {} atoms, after dropping {} repeats", count,
                                data.elements.size(), data.frames.energies.size() - count));
  }
  if (count < 10) fail(demo.data, "needs at least 10 different frames, got {}.", count);
  const Index train = std::min<Index>(demo.choose(32, 800, 800), count * 85 / 100);
  const Index test = std::min<Index>(demo.choose(8, 200, 200), count - train);
  demo.say(fmt::format("{} frames to train on and {} to test on. Errors are in {}.", train, test,
                       demo.data.empty() ? "kcal/mol and angstroms" : "the file's units"));
  const Tensor order = rng.permutation(count);
  return {data.elements, nn::take_rows(frames, slice(order, 0, 0, train)),
          turned(nn::take_rows(frames, slice(order, 0, train, train + test)), rng)};
}

void run(Demo& demo) {
  Rng rng = Rng(demo.seed + 1).split();
  const Task task = prepare(demo, rng);
  const Index atoms = task.elements.size();
  const double scale = sqrt(mean(square(task.train.forces))).item();
  const double offset = mean(task.train.energies).item();
  if (scale == 0) fail(demo.data, "has no force but zero to learn from.");
  demo.report.text(
      "Four networks learn the same energies and forces, and are tested on new frames in random "
      "orientations. Two have the symmetry built in. The others see plain coordinates, and one of "
      "them trains on randomly turned frames.");

  const auto potential = [&](int degree) {
    return nn::Potential(rng, {.degree = degree,
                               .width = demo.choose(8, 16, 32),
                               .layers = demo.choose(1, 2, 3),
                               .energy_scale = scale,
                               .energy_per_atom = offset / static_cast<double>(atoms),
                               .dtype = DType::float32});
  };
  const Plain plain{
      {{3 * atoms, 64, 64, 1}, rng, {.activation = nn::silu, .dtype = DType::float32}},
      scale,
      offset};
  const Index steps = demo.choose(40, 3000, 8000);
  Plot& losses = demo.report.plot("Training loss", "epoch", "loss").log_y();
  const nn::Energy equivariant =
      learn(demo, task, potential(2), demo.choose(40, 3000, 64000), losses, "equivariant");
  const std::vector<std::pair<std::string, nn::Energy>> others{
      {"invariant", learn(demo, task, potential(0), steps, losses, "invariant")},
      {"augmented", learn(demo, task, plain, 4 * steps, losses, "augmented", true)},
      {"plain", learn(demo, task, plain, 4 * steps, losses, "plain")}};

  const nn::Frames found = predict(equivariant, task.test.positions);
  demo.metric(
      "force_mae", mean(abs(found.forces - task.test.forces)),
      fmt::format("equivariant; no force at all gives {:.3g}", mean(abs(task.test.forces)).item()));
  demo.metric("energy_mae", mean(abs(found.energies - task.test.energies)));
  demo.metric("rotation_error", rotation_error(equivariant, task.test.positions, rng),
              "of the forces, in float64");
  for (const auto& [name, energy] : others) {
    const Tensor forces = predict(energy, task.test.positions).forces;
    demo.metric(name + "_force_mae", mean(abs(forces - task.test.forces)));
    demo.metric(name + "_rotation_error", rotation_error(energy, task.test.positions, rng));
  }
  demo.report.plot("Forces on test frames", "true", "equivariant network")
      .points(flatten(task.test.forces), flatten(found.forces));
  run_dynamics(demo, task, equivariant, scale);
}

const bool registered = add_demo({
    .name = "potential",
    .topic = Topic::networks,
    .question = "Invariance and equivariance: the energy and forces of a molecule",
    .data = "an extended XYZ file of one molecule, in angstroms, with energies and forces",
    .run = run,
});

}  // namespace
}  // namespace reel::app
