#include <cmath>
#include <reel/apps/tersoff/silicon.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/implicit.hpp>

namespace reel::app {
namespace {

constexpr double gigapascals = 160.2176634;  // in one eV per cubic angstrom
constexpr double second_shell = 0.707;       // the distance to those atoms, in lattice constants

Atoms primitive_cell(const Tensor& lattice_constant) {
  return {lattice_constant * matrix({{0, 0, 0}, {0.25, 0.25, 0.25}}),
          lattice_constant * (1 - eye(3)) / 2};
}

// Stretching the crystal changes no atom's shell, so one list serves every lattice constant.
const Neighbours& first_shell() {
  static const Neighbours list = [] {
    const Untaped outside_any_recording;
    return find_neighbours(primitive_cell(scalar(1)), second_shell);
  }();
  return list;
}

Tensor energy_per_atom(const Tensor& lattice_constant, const Tensor& parameters) {
  return tersoff_energy(primitive_cell(lattice_constant), parameters, first_shell()) / 2;
}

Tensor vacancy_cost(const Tensor& parameters, bool relaxed) {
  const Tensor constant = lattice_constant(parameters);
  Atoms atoms = diamond(constant, 3);
  atoms.positions = slice(atoms.positions, 0, 1, to_end);
  if (relaxed) atoms = relax(atoms, parameters);
  return tersoff_energy(atoms, parameters) -
         atoms.positions.shape(0) * energy_per_atom(constant, parameters);
}

}  // namespace

Tensor silicon_parameters() {
  return tensor(
      {1830.8, 471.18, 1, 2.4799, 1.7322, 1.1e-6, 0.78734, 1.0039e5, 16.217, -0.59825, 2.7, 3.0});
}

Atoms diamond(const Tensor& lattice_constant, Index cells) {
  const Tensor faces = matrix({{0, 0, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}});
  Tensor sites = concat({faces, faces + 0.25});
  for (int axis = 0; axis < 3; ++axis) {
    const Tensor steps = reshape(arange(cells), {-1, 1, 1}) * select(eye(3), 0, axis);
    sites = reshape(sites + steps, {-1, 3});
  }
  return {lattice_constant * sites, lattice_constant * cells * eye(3)};
}

Tensor lattice_constant(const Tensor& parameters) {
  const Tensor found = linalg::find_minimum(energy_per_atom, scalar(5.4), parameters);
  const Tensor is_bound = energy_per_atom(found, parameters) < 0;
  const Tensor list_suffices = second_shell * found > tersoff_cutoff(parameters);
  return found * where(is_bound & list_suffices, 1.0, NAN);
}

Tensor cohesive_energy(const Tensor& parameters) {
  return -energy_per_atom(lattice_constant(parameters), parameters);
}

Tensor bulk_modulus(const Tensor& parameters) {
  const auto energy = [&](const Tensor& volume) {
    return energy_per_atom(pow(8 * volume, 1.0 / 3), parameters);
  };
  const Tensor volume = pow(lattice_constant(parameters), 3) / 8;
  return gigapascals * volume * grad(grad(energy), volume);
}

Tensor vacancy_energy(const Tensor& parameters) { return vacancy_cost(parameters, true); }

Tensor unrelaxed_vacancy_energy(const Tensor& parameters) {
  return vacancy_cost(parameters, false);
}

}  // namespace reel::app
