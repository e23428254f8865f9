// Atoms in a periodic cell, and which of them are near one another. The lists are plain data, and
// the geometry computed from them is differentiable.
#pragma once

#include <reel/engine/tree.hpp>

namespace reel::app {

struct Atoms {
  Tensor positions;  // [atoms, 3]; they may lie outside the cell
  Tensor cell;       // [3, 3]: one edge in each row
};

struct Neighbours {
  Tensor from, to;     // int64 [bonds]: ordered pairs, so each bond is here both ways
  Frozen images;       // [bonds, 3]: how many cells away the copy of `to` is
  Tensor bond, other;  // int64 [angles]: each ordered pair of bonds from one atom
};

// In time linear in the number of atoms. A small cell gives several copies of one neighbour.
Neighbours find_neighbours(const Atoms& atoms, double cutoff);

Tensor bond_vectors(const Atoms& atoms, const Neighbours& neighbours);  // [bonds, 3]

}  // namespace reel::app
