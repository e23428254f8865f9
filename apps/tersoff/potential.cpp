#include <numbers>
#include <reel/apps/tersoff/potential.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/implicit.hpp>

namespace reel::app {
namespace {

struct Tersoff {
  Tensor repulsion, attraction, xi, lambda, mu, beta, n, c, d, h, r1, r2;

  Tensor fade(const Tensor& r) const {
    return (1 + cos(std::numbers::pi * clamp((r - r1) / (r2 - r1), 0, 1))) / 2;
  }

  // Over a common denominator, because c^2 / d^2 is 4e7 and the difference would lose digits.
  Tensor angular(const Tensor& cosine) const {
    const Tensor strain = square(h - cosine);
    return 1 + square(c / d) * strain / (square(d) + strain);
  }

  // zeta^n has an infinite slope at 0, where a bond has no rival, but there zeta does not move.
  Tensor bond_order(const Tensor& zeta) const {
    const Tensor has_rival = zeta > 0;
    const Tensor crowding = where(has_rival, exp(n * log(beta * where(has_rival, zeta, 1))), 0);
    return xi * exp(log1p(crowding) * (-0.5 / n));
  }
};

Tersoff unpack(const Tensor& parameters) {
  if (parameters.shape() != Shape{12})
    fail("Tersoff", "needs a vector of 12 parameters, got shape {}.", parameters.shape());
  const auto at = [&](Index i) { return select(parameters, 0, i); };
  return {at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7), at(8), at(9), at(10), at(11)};
}

struct Relaxation {
  Atoms start;
  Tensor parameters;
  Neighbours neighbours;

  Atoms moved(const Tensor& by) const { return {start.positions + by, start.cell}; }
};

// Moving all atoms together costs nothing. A spring on their centre is slack at the minimum, and
// spares the derivatives a singular system.
Tensor energy_after(const Tensor& move, const Relaxation& given) {
  const Tensor spring = sum(square(sum(move, 0))) / move.shape(0);
  return tersoff_energy(given.moved(move), given.parameters, given.neighbours) + spring;
}

}  // namespace

std::vector<std::string> tersoff_names() {
  return {"A", "B", "xi", "lambda", "mu", "beta", "n", "c", "d", "h", "r1", "r2"};
}

Tensor tersoff_cutoff(const Tensor& parameters) { return unpack(parameters).r2; }

Tensor tersoff_energy(const Atoms& atoms, const Tensor& parameters, const Neighbours& neighbours) {
  const Tersoff p = unpack(parameters);
  const Tensor vectors = bond_vectors(atoms, neighbours);
  const Tensor r = sqrt(sum(square(vectors), 1)), fade = p.fade(r);
  const Tensor directions = vectors / unsqueeze(r, 1);
  const Tensor cosine =
      sum(gather(directions, neighbours.bond) * gather(directions, neighbours.other), 1);
  const Tensor zeta =
      scatter_add(gather(fade, neighbours.other) * p.angular(cosine), neighbours.bond, r.size());
  const Tensor pair =
      p.repulsion * exp(-p.lambda * r) - p.bond_order(zeta) * p.attraction * exp(-p.mu * r);
  return sum(fade * pair) / 2;
}

Tensor tersoff_energy(const Atoms& atoms, const Tensor& parameters) {
  return tersoff_energy(atoms, parameters,
                        find_neighbours(atoms, tersoff_cutoff(parameters).item()));
}

Tensor tersoff_forces(const Atoms& atoms, const Tensor& parameters) {
  const auto energy = [&](const Tensor& x) { return tersoff_energy({x, atoms.cell}, parameters); };
  return -grad(energy, atoms.positions);
}

// A search keeps one list, which has a margin. If it brings a pair within the cutoff that the list
// lacks, the next search starts from there with a new list.
Atoms relax(const Atoms& atoms, const Tensor& parameters) {
  constexpr double margin = 0.5;
  constexpr int most_lists = 20;
  const double cutoff = tersoff_cutoff(parameters).item();
  Atoms reached = atoms;
  Tensor move = zeros_like(atoms.positions);
  for (int list = 0; list < most_lists; ++list) {
    const Relaxation given{atoms, parameters, find_neighbours(reached, cutoff + margin)};
    move = linalg::find_minimum(energy_after, stop_gradient(move), given, {.tolerance = 1e-8});
    reached = given.moved(move);
    const auto in_range = [&](const Neighbours& neighbours) {
      return sum(norm(bond_vectors(reached, neighbours), 1) < cutoff).item();
    };
    if (in_range(given.neighbours) == in_range(find_neighbours(reached, cutoff))) return reached;
  }
  fail<NumericalError>("relax", "the atoms still find new neighbours after {} lists.", most_lists);
}

}  // namespace reel::app
