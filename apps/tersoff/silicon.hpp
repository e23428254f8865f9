// Properties of diamond silicon, as functions of the vector of twelve Tersoff parameters. Each
// relaxes the crystal first, and is differentiable through that. Parameters that give no
// crystal with four neighbours to an atom give NaN or a NumericalError, which a Simulator counts as
// a failed run.
#pragma once

#include <reel/apps/tersoff/potential.hpp>

namespace reel::app {

Tensor silicon_parameters();  // Tersoff's own

// A cube with that many 8-atom cells along each edge.
Atoms diamond(const Tensor& lattice_constant, Index cells);

// These three can be compiled.
Tensor lattice_constant(const Tensor& parameters);  // angstrom
Tensor cohesive_energy(const Tensor& parameters);   // eV per atom, positive
Tensor bulk_modulus(const Tensor& parameters);      // V E''(V), in GPa

// The cost in eV of moving one atom from among 216 sites to the bulk, at fixed volume.
Tensor vacancy_energy(const Tensor& parameters);
Tensor unrelaxed_vacancy_energy(const Tensor& parameters);

}  // namespace reel::app
