// Tersoff's bond-order potential (Physical Review B 39, 5566, 1989), in eV and angstrom:
//
//   E    = 1/2 sum over ordered pairs of fc(r) (A exp(-lambda r) - b B exp(-mu r))
//   b    = xi (1 + (beta zeta)^n)^(-1 / 2n)
//   zeta = sum over the atom's other bonds of fc(r') g(angle between the two)
//   g    = 1 + c^2 / d^2 - c^2 / (d^2 + (h - cos angle)^2)
//
// where fc falls from 1 at r1 to 0 at r2 as a half cosine. `parameters` is a vector of those
// twelve, and everything here is differentiable in it.
#pragma once

#include <reel/apps/tersoff/neighbours.hpp>

namespace reel::app {

std::vector<std::string> tersoff_names();         // A, B, xi, lambda, mu, beta, n, c, d, h, r1, r2
Tensor tersoff_cutoff(const Tensor& parameters);  // r2

// The list must hold every pair within the cutoff, and may hold more.
Tensor tersoff_energy(const Atoms& atoms, const Tensor& parameters, const Neighbours& neighbours);

// These find the neighbours, so `compile` cannot record them.
Tensor tersoff_energy(const Atoms& atoms, const Tensor& parameters);
Tensor tersoff_forces(const Atoms& atoms, const Tensor& parameters);  // [atoms, 3]

// The nearest minimum of the energy, in the same cell. It throws a NumericalError if none is found.
Atoms relax(const Atoms& atoms, const Tensor& parameters);

}  // namespace reel::app
