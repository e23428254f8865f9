#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_CASE("gravity matches the exact posterior within 1% of its sd") {
  const ProgramResult result = run_reel({"demo", "gravity", "--json", "--no-report"});
  CHECK(result.number("metrics.max_error") <= 0.01);
  CHECK(result.number("metrics.nuts_error") <= 0.1);
  CHECK(result.number("metrics.mean_field_sd") < 0.5 * result.number("metrics.full_rank_sd"));
}

TEST_SUITE("slow") {
  TEST_CASE("the VAE beats probabilistic PCA, its bound adds up, and its latents can collapse") {
    const ProgramResult result = run_reel({"demo", "vae", "--json", "--no-report"});
    CHECK(result.number("metrics.gain") > 0);
    CHECK(result.number("metrics.linear_identity_error") < 1e-9);
    CHECK(result.number("metrics.active_latents_at_weight_10") <
          result.number("metrics.active_latents_at_weight_1"));
  }

  TEST_CASE("the Bayesian network's band covers test rows, in the gap too") {
    const ProgramResult result = run_reel({"demo", "bnn", "--json", "--no-report"});
    CHECK(std::abs(result.number("metrics.nuts_coverage") - 0.95) < 0.05);
    CHECK(result.number("metrics.nuts_gap_coverage") > 0.85);
  }
}

}  // namespace reel::testing
