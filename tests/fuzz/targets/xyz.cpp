// An extended XYZ file.
#include <reel/apps/molecules/xyz.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

namespace reel::fuzz {

void read(const std::string& bytes) {
  const app::MoleculeFrames molecule = app::read_xyz(as_file(bytes));
  const nn::Frames frames = app::without_repeats(molecule.frames);
  const Shape shape{frames.energies.size(), molecule.elements.size(), 3};
  require(frames.positions.shape() == shape && frames.forces.shape() == shape,
          "a position and a force for each atom of each frame");
  app::atomic_masses(molecule.elements);
}

}  // namespace reel::fuzz
