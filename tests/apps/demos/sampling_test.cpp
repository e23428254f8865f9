#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

TEST_CASE("schools diverges when centred, and hardly otherwise") {
  const ProgramResult result = run_reel({"demo", "schools", "--json", "--no-report"});
  CHECK(result.number("metrics.centred_divergences") > 50);
  CHECK(result.number("metrics.noncentred_divergences") <= 20);
  CHECK(result.number("metrics.tau") == doctest::Approx(3.6).epsilon(0.04));
}

TEST_CASE("schools pools estimates in any units, and refuses an error of zero") {
  const TemporaryFolder folder;
  const auto pool = [&](const std::string& rows) {
    const std::string path = folder.write("studies.csv", "y,sigma\n" + rows);
    return run_reel({"demo", "schools", "--quick", "--json", "--no-report", "--data", path});
  };
  const std::string rows = "900,200\n1000,200\n1100,200\n950,200\n1050,200\n1000,200\n";
  CHECK(pool(rows).number("metrics.mu") == doctest::Approx(1000).epsilon(0.03));
  CHECK(pool("1,1\n2,0\n").status == 2);
}

TEST_SUITE("slow") {
  TEST_CASE("all three samplers find the banana's moments") {
    const ProgramResult result = run_reel({"demo", "banana", "--json", "--no-report"});
    for (const std::string sampler : {"metropolis", "hmc", "nuts"}) {
      CHECK(result.number("metrics." + sampler + "_worst_error") < 4);
    }
    CHECK(result.number("metrics.nuts_ess") > result.number("metrics.metropolis_ess"));
  }
}

}  // namespace
}  // namespace reel::testing
