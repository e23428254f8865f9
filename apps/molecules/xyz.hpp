// Frames of one molecule, with their energies and forces, from an extended XYZ file:
//
//   3
//   Properties=species:S:1:pos:R:3:forces:R:3 energy=-14.2 pbc="F F F"
//   O  0.00 0.00 0.12   0.0 0.0 -0.4
//   ...
#pragma once

#include <reel/nn/physics/atoms/forces.hpp>

namespace reel::app {

constexpr Index most_xyz_atoms = 100;
constexpr Index most_xyz_bytes = Index{256} << 20;

struct MoleculeFrames {
  Tensor elements;    // int64 [atoms]: atomic numbers
  nn::Frames frames;  // float64, in the file's units
};

// Every frame has the same atoms in the same order, and no periodic cell.
MoleculeFrames read_xyz(const std::string& path);

// The first frame with each set of positions. A repeat could fall on both sides of a split.
nn::Frames without_repeats(const nn::Frames& frames);

Tensor atomic_masses(const Tensor& elements);  // in daltons, from hydrogen to xenon

}  // namespace reel::app
