// The demos of molecules, particles and chains.
#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_SUITE("slow") {
  TEST_CASE("potential gains from symmetry, and conserves energy") {
    const ProgramResult result = run_reel({"demo", "potential", "--json", "--seed", "101"});
    CHECK(result.number("metrics.rotation_error") <= 1e-10);
    CHECK(result.number("metrics.invariant_rotation_error") <= 1e-10);
    CHECK(result.number("metrics.force_mae") < result.number("metrics.augmented_force_mae"));
    CHECK(result.number("metrics.energy_drift") < 0.02);
  }

  TEST_CASE("potential --long learns the forces of real ethanol") {
    const auto path = reference_data("molecules/rmd17_ethanol_1000.xyz");
    if (!path) return;
    const ProgramResult result =
        run_reel({"demo", "potential", "--long", "--data", *path, "--json", "--seed", "101"});
    CHECK(result.number("metrics.force_mae") <= 0.5);
  }

  TEST_CASE("particles beats constant velocity, with few recordings") {
    const ProgramResult result = run_reel({"demo", "particles", "--json", "--seed", "101"});
    CHECK(result.number("metrics.rollout_error") <
          0.2 * result.number("metrics.boxed_constant_velocity_error"));
    CHECK(result.number("metrics.recordings") <= 16);
  }

  TEST_CASE("fold beats a baseline that cannot see the sequence") {
    const ProgramResult result = run_reel({"demo", "fold", "--json", "--seed", "101"});
    CHECK(result.number("metrics.distance_mae") < result.number("metrics.blind_distance_mae"));
    CHECK(result.number("metrics.rmsd") < result.number("metrics.blind_rmsd"));
  }
}

}  // namespace reel::testing
