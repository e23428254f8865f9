// Forces as F = -grad E: training on them, and moving atoms by them. Being a gradient is what makes
// them conserve energy, and turn with the molecule if the energy does not change.
#pragma once

#include <functional>
#include <reel/engine/tensor.hpp>

namespace reel::nn {

// A data set for `train`.
struct Frames {
  Tensor positions;  // [frames, atoms, 3]
  Tensor energies;   // [frames]
  Tensor forces;     // [frames, atoms, 3]
};

// From positions [frames, atoms, 3] to energies [frames], each from its own frame alone.
using Energy = std::function<Tensor(const Tensor& positions)>;

// Under an outer derivative, the forces can be differentiated by the weights.
Frames with_forces(const Energy& energy, const Tensor& positions);

// The mean length of the error in an atom's force, plus `energy_weight` (an inverse length) times
// the mean absolute error in the energy. Unlike squares, these keep pulling as the errors shrink.
Tensor force_matching_loss(const Energy& energy, const Frames& known, double energy_weight = 0.05);

struct DynamicsOptions {
  double time_step = 0.01;  // with angstroms, daltons and kcal/mol, 1 is 48.9 fs; with eV, 10.2 fs
  Index steps = 1000;
};

// Row 0 is the start.
struct Motion {
  Tensor positions, velocities;  // [steps + 1, atoms, 3]
  Tensor potential, kinetic;     // [steps + 1]
};

// Molecular dynamics by velocity Verlet, from positions and velocities [atoms, 3], with masses
// [atoms]. The total energy wavers by the square of the time step, and does not drift.
Motion molecular_dynamics(const Energy& energy, const Tensor& masses, const Tensor& positions,
                          const Tensor& velocities, const DynamicsOptions& options = {});

}  // namespace reel::nn
