#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_SUITE("slow") {
  TEST_CASE("the GP demos find the period and the noise, and the bound meets the exact value") {
    const ProgramResult seasonal =
        run_reel({"demo", "gp", "--seed", "101", "--json", "--no-report"});
    CHECK(close(scalar(seasonal.number("metrics.period")), 1, 0.005));
    CHECK(close(scalar(seasonal.number("metrics.noise_sd")), 0.3, 0.04));
    const ProgramResult sparse =
        run_reel({"demo", "sparse-gp", "--seed", "101", "--json", "--no-report"});
    CHECK(sparse.number("metrics.function_rmse") < 0.01);
    CHECK(close(scalar(sparse.number("metrics.bound_gap")), 0, 1e-6));
  }
}

}  // namespace reel::testing
