#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_SUITE("slow") {
  TEST_CASE("all three generators come near the density, and guidance gives the class asked for") {
    const ProgramResult result = run_reel({"demo", "generative", "--json", "--no-report"});
    for (const std::string name : {"flow", "diffusion", "gan"})
      CHECK(result.number("metrics." + name + "_mmd") < 0.2 * result.number("metrics.normal_mmd"));
    CHECK(result.number("metrics.flow_inverse_error") < 1e-4);
    CHECK(result.number("metrics.agreement_at_guidance_0") < 0.2);
    CHECK(result.number("metrics.agreement_at_guidance_1") > 0.35);
    CHECK(result.number("metrics.agreement_at_guidance_3") > 0.75);
  }

  TEST_CASE("the transformer translates unseen arithmetic") {
    const ProgramResult result = run_reel({"demo", "language", "--json", "--no-report"});
    CHECK(result.number("metrics.exact_match") >= 0.95);
  }

  TEST_CASE("either view of a new object finds the other") {
    const ProgramResult result = run_reel({"demo", "contrastive", "--json", "--no-report"});
    CHECK(result.number("metrics.retrieval_accuracy") > 0.85);
    CHECK(result.number("metrics.reverse_accuracy") > 0.85);
  }

  TEST_CASE("policy gradient balances the pole") {
    const ProgramResult result = run_reel({"demo", "cartpole", "--json", "--no-report"});
    CHECK(result.number("metrics.mean_return") >= 475);
  }
}

}  // namespace reel::testing
