// The energy of a molecule as a network that shifts, rotations, reflections and the numbering of
// the atoms cannot change. Each ordered pair of atoms has features p_ij, made from its distance and
// its elements. Each layer sums them into features of the atoms that turn as harmonics Y_l do,
//
//   A_il = sum over j of cutoff(r_ij) Y_l(direction_ij) p_ij,
//
// mixes the channels within each degree l, and updates the pairs from the invariants
// Y_l(direction_ij) . A_il of both ends, which know the angles between bonds. With degree 0 only
// distances enter, as in SchNet (Schuett and others, 2017). Higher degrees are the idea of NequIP
// (Batzner and others, 2022), with only those tensor products that start or end in a scalar.
#pragma once

#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/layers/linear.hpp>

namespace reel::nn {

struct PotentialOptions {
  int degree = 2;     // of the harmonics: 0 for an invariant network on distances
  double cutoff = 5;  // in the unit of the positions
  Index width = 32;
  Index layers = 2;
  Index radial_functions = 8;
  double energy_scale = 1;     // a typical force times a bond's length
  double energy_per_atom = 0;  // added in float64, since it can dwarf what is learned
  DType dtype = DType::float64;
};

struct Interaction {
  // `pairs` is [frames, atoms, atoms, width]. `harmonics` has a column for each, and `fading` is
  // the same times the cutoff.
  Tensor operator()(const Tensor& pairs, const Tensor& harmonics, const Tensor& fading) const;

  std::vector<Linear> for_own, for_other;  // by degree; only scalars may have a bias
  Linear from_pair, update;
};

// All pairs are computed, so time and memory grow with the square of the number of atoms.
struct Potential {
  static constexpr Index heaviest_element = 118;

  Potential() = default;
  explicit Potential(Rng& rng, const PotentialOptions& options = {});

  // From atomic numbers, int64 [atoms], and positions [frames, atoms, 3] to float64 [frames].
  Tensor operator()(const Tensor& elements, const Tensor& positions) const;
  constexpr auto fields() {
    return std::tie(own_element, other_element, radial, interactions, output, degree, cutoff,
                    energy_scale, energy_per_atom);
  }

  Embedding own_element, other_element;
  Linear radial;
  std::vector<Interaction> interactions;
  Linear output;
  int degree = 2;
  double cutoff = 5, energy_scale = 1, energy_per_atom = 0;
};

}  // namespace reel::nn
