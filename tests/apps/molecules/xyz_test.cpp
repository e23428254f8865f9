#include <reel/apps/molecules/xyz.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

const std::string columns = "Properties=species:S:1:pos:R:3:forces:R:3";
const std::string atoms = "O 0 0 0.5 1 2 3\nH 0 1 0 -1 -2 -3\n";
const std::string frame = "2\n" + columns + " energy=-1.5\n" + atoms;

app::MoleculeFrames read(const std::string& bytes) {
  const TemporaryFolder folder;
  return app::read_xyz(folder.write("frames.xyz", bytes));
}

}  // namespace

TEST_CASE("extended XYZ gives the same frame however it is written") {
  const std::string reordered = "1 2 3 9 O 0 0 0.5\n-1 -2 -3 9 H 0 1 0\n";
  const std::vector<std::string> files{
      frame, "\xef\xbb\xbf\n" + frame + "\n\n",
      " 2\r\nEnergy = -15D-1 " + columns + "\r\no\t0 0 .5 1 2 3\r\n1 0 1 0 -1 -2 -3",
      "2\nLattice=\"9 0 0 0 9 0 0 0 9\" energy=\"-1.5\" note=\"energy=7 here\" free_energy=3 "
      "pbc=[F, F, F] " +
          columns + "\n" + atoms,
      "2\nenergy=-1.5 Properties=force:R:3:charge:R:1:species:S:1:pos:R:3\n" + reordered};
  for (const std::string& bytes : files) {
    CAPTURE(bytes);
    const app::MoleculeFrames found = read(bytes);
    CHECK(same_bits(found.elements, indices({8, 1})));
    CHECK(close(found.frames.energies, tensor({-1.5})));
    CHECK(close(flatten(found.frames.positions), tensor({0, 0, 0.5, 0, 1, 0})));
    CHECK(close(flatten(found.frames.forces), tensor({1, 2, 3, -1, -2, -3})));
  }
  CHECK(close(app::atomic_masses(indices({8, 1, 54})), tensor({15.999, 1.008, 131.29})));
}

TEST_CASE("a bad XYZ file is refused with its line and cause") {
  const auto refused = [](const std::string& bytes, std::string_view line, std::string_view cause) {
    return fails_with([&] { read(bytes); }, {line, cause});
  };
  const std::string start = "2\n" + columns + " energy=1\nO 0 0 0 1 2 3\n";
  CHECK(refused("", "frames.xyz", "no frames"));
  CHECK(refused("101\n", "line 1", "limit is 100"));
  CHECK(refused("2\n" + std::string(300'000, '['), "line 2", "limit of 256 KiB"));
  CHECK(refused("2\nwater\n" + atoms, "line 2", "energy="));
  CHECK(refused("2\nenergy=1\n" + atoms, "line 2", "forces:R:3"));
  CHECK(refused("2\nenergy=1 Lattice=\"9 0 0 0 9 0 0 0 9\"\n", "line 2", "periodic"));
  CHECK(refused(start, "line 3", "cut short"));
  CHECK(refused(start + "H 0 1 0 1 2\n", "line 4", "6 columns"));
  CHECK(refused(start + "H 0 1,234 0 1 2 3\n", "line 4", "'1,234'"));
  CHECK(refused(start + "H 0 nan 0 1 2 3\n", "line 4", "finite"));
  CHECK(refused(start + "Q 0 1 0 1 2 3\n", "line 4", "element"));
  CHECK(refused(start + "H 0 0 0 1 2 3\n", "line 4", "same place"));
  CHECK(refused(frame + start + "C 0 1 0 1 2 3\n", "line 8", "same order"));
  CHECK(refused(frame + "3\n", "line 5", "3 atoms, not 2"));
}

TEST_CASE("repeated frames are dropped") {
  const std::string other = "2\n" + columns + " energy=4\nO 0 0 0 1 2 3\nH 0 1 0 1 2 3\n";
  CHECK(
      close(app::without_repeats(read(frame + other + frame).frames).energies, tensor({-1.5, 4})));
  if (const auto path = reference_data("molecules/rmd17_ethanol_1000.xyz"))
    CHECK(app::without_repeats(app::read_xyz(*path).frames).energies.size() == 991);
}

}  // namespace reel::testing
