// Atoms are sorted into a grid of bins, and each looks only in the bins that its cutoff reaches.
#include <array>
#include <cmath>
#include <reel/apps/tersoff/neighbours.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/solve.hpp>

namespace reel::app {
namespace {

using Triple = std::array<Index, 3>;

struct Grid {
  Triple bins, reach;  // along each edge
  std::vector<std::vector<Index>> members;
  std::vector<Triple> places;  // each atom's bin, counting on beyond the cell

  Index cells_away(const Triple& place, int axis) const {
    return (place[axis] - (place[axis] < 0 ? bins[axis] - 1 : 0)) / bins[axis];
  }
  std::vector<Index>& members_at(const Triple& place) {
    Index bin = 0;
    for (int axis = 0; axis < 3; ++axis)
      bin = bin * bins[axis] + place[axis] - cells_away(place, axis) * bins[axis];
    return members[bin];
  }
};

Grid sort_into_bins(const Atoms& atoms, double cutoff) {
  const Tensor reciprocal = linalg::inverse(atoms.cell);
  const std::vector<double> heights = (1 / norm(reciprocal, 0)).to_vector();
  const double most = std::ceil(std::cbrt(atoms.positions.shape(0)));  // however empty the cell
  Grid grid{};
  std::vector<double> bins;
  for (int axis = 0; axis < 3; ++axis) {
    if (cutoff > 10 * heights[axis])
      fail<NumericalError>("find_neighbours", "the cell is under a tenth of the cutoff across.");
    bins.push_back(std::max(1.0, std::min(std::floor(heights[axis] / cutoff), most)));
    grid.bins[axis] = static_cast<Index>(bins[axis]);
    grid.reach[axis] = static_cast<Index>(std::ceil(cutoff * bins[axis] / heights[axis]));
  }
  grid.members.resize(grid.bins[0] * grid.bins[1] * grid.bins[2]);
  const auto places = floor(matmul(atoms.positions, reciprocal) * tensor(bins)).to_vector<Index>();
  for (Index atom = 0; atom < atoms.positions.shape(0); ++atom) {
    grid.places.push_back({places[3 * atom], places[3 * atom + 1], places[3 * atom + 2]});
    grid.members_at(grid.places.back()).push_back(atom);
  }
  return grid;
}

// Calls visit(other, image) for each copy of an atom in the bins around `atom`, apart from itself.
template <class Visit>
void for_each_nearby(Grid& grid, Index atom, const Visit& visit) {
  const Triple home = grid.places[atom], reach = grid.reach;
  Triple place{};
  for (place[0] = home[0] - reach[0]; place[0] <= home[0] + reach[0]; ++place[0]) {
    for (place[1] = home[1] - reach[1]; place[1] <= home[1] + reach[1]; ++place[1]) {
      for (place[2] = home[2] - reach[2]; place[2] <= home[2] + reach[2]; ++place[2]) {
        for (const Index other : grid.members_at(place)) {
          std::array<double, 3> image{};
          for (int axis = 0; axis < 3; ++axis) {
            const Index cells = (place[axis] - grid.places[other][axis]) / grid.bins[axis];
            image[axis] = static_cast<double>(cells);
          }
          if (other != atom || place != home) visit(other, image);
        }
      }
    }
  }
}

}  // namespace

Neighbours find_neighbours(const Atoms& atoms, double cutoff) {
  if (atoms.positions.rank() != 2 || atoms.positions.shape(1) != 3 ||
      atoms.cell.shape() != Shape{3, 3}) {
    fail("find_neighbours", "needs positions [atoms, 3] and a cell [3, 3], got {} and {}.",
         atoms.positions.shape(), atoms.cell.shape());
  }
  if (!(cutoff > 0) || all(abs(atoms.positions) < 1e12).item() == 0)
    fail<NumericalError>("find_neighbours", "needs finite positions and a positive cutoff.");
  Grid grid = sort_into_bins(atoms, cutoff);
  const std::vector<double> x = atoms.positions.to_vector(), cell = atoms.cell.to_vector();
  std::vector<Index> from, to, bond, other;
  std::vector<double> images;
  for (Index atom = 0; atom < atoms.positions.shape(0); ++atom) {
    const Index first_bond = std::ssize(from);
    for_each_nearby(grid, atom, [&](Index near, const std::array<double, 3>& image) {
      double squared = 0;
      for (int k = 0; k < 3; ++k) {
        const double shift = image[0] * cell[k] + image[1] * cell[3 + k] + image[2] * cell[6 + k];
        const double along = x[3 * near + k] - x[3 * atom + k] + shift;
        squared += along * along;
      }
      if (squared >= cutoff * cutoff) return;
      for (Index earlier = first_bond; earlier < std::ssize(from); ++earlier) {
        bond.insert(bond.end(), {earlier, std::ssize(from)});
        other.insert(other.end(), {std::ssize(from), earlier});
      }
      from.push_back(atom);
      to.push_back(near);
      images.insert(images.end(), image.begin(), image.end());
    });
  }
  return {tensor(from), tensor(to), tensor(images, {std::ssize(from), 3}), tensor(bond),
          tensor(other)};
}

Tensor bond_vectors(const Atoms& atoms, const Neighbours& neighbours) {
  return gather(atoms.positions, neighbours.to) - gather(atoms.positions, neighbours.from) +
         matmul(neighbours.images, atoms.cell);
}

}  // namespace reel::app
