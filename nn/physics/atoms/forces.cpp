#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/nn/physics/atoms/forces.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::nn {

Frames with_forces(const Energy& energy, const Tensor& positions) {
  Tape tape;
  const Tensor watched = tape.watch(positions);
  const Tensor energies = energy(watched);
  if (positions.rank() != 3 || energies.shape() != Shape{positions.shape(0)}) {
    fail("with_forces", "needs positions [frames, atoms, 3] and energies [frames], got {} and {}.",
         positions.shape(), energies.shape());
  }
  return {positions, energies, -tape.gradient(sum(energies), Tensors{watched}, After::close)[0]};
}

Tensor force_matching_loss(const Energy& energy, const Frames& known, double energy_weight) {
  const Frames found = with_forces(energy, known.positions);
  require_same_shape("force_matching_loss", found.forces, known.forces);
  require_same_shape("force_matching_loss", found.energies, known.energies);
  return mean(norm(found.forces - known.forces, -1)) +
         energy_weight * mean(abs(found.energies - known.energies));
}

Motion molecular_dynamics(const Energy& energy, const Tensor& masses, const Tensor& positions,
                          const Tensor& velocities, const DynamicsOptions& options) {
  if (masses.rank() != 1 || positions.shape() != Shape{masses.size(), 3} ||
      velocities.shape() != positions.shape()) {
    fail("molecular_dynamics",
         "needs masses [atoms], and positions and velocities [atoms, 3], got {}, {} and {}.",
         masses.shape(), positions.shape(), velocities.shape());
  }
  const double dt = options.time_step;
  if (!(dt > 0) || options.steps < 0 || all(masses > 0).item() == 0)
    fail("molecular_dynamics", "needs positive masses and time step, and a count of steps.");

  const Tensor mass = unsqueeze(masses, 1);
  const auto advance = compile_closure([&](Frames& now, Tensor& velocity) {
    velocity += dt / 2 * now.forces / mass;
    now = with_forces(energy, now.positions + dt * velocity);
    velocity += dt / 2 * now.forces / mass;
  });
  Frames now = with_forces(energy, unsqueeze(cast(positions, DType::float64), 0));
  Tensor velocity = unsqueeze(cast(velocities, DType::float64), 0);
  Tensors places, speeds, energies;
  for (Index step = 0; step <= options.steps; ++step) {
    if (step > 0) advance(now, velocity);
    if (!std::isfinite(now.energies.item())) {
      fail<NumericalError>("molecular_dynamics",
                           "the energy is not finite at step {}. Is the time step too long?", step);
    }
    places.push_back(now.positions);
    speeds.push_back(velocity);
    energies.push_back(now.energies);
  }
  const Tensor all_speeds = concat(speeds);
  return {concat(places), all_speeds, concat(energies), sum(mass * square(all_speeds), {1, 2}) / 2};
}

}  // namespace reel::nn
