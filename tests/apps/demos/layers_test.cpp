#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_CASE("resnet: skips keep slopes correlated, and batch norm holds the variance") {
  const ProgramResult result = run_reel({"demo", "resnet", "--quick", "--json", "--no-report"});
  CHECK(result.number("metrics.residual_correlation") >
        result.number("metrics.plain_correlation") + 0.3);
  CHECK(result.number("metrics.variance_growth") > 1e9);
  CHECK(result.number("metrics.variance_growth_with_batch_norm") < 100);
}

TEST_SUITE("slow") {
  TEST_CASE("unet reaches an intersection over union of 0.9") {
    CHECK(run_reel({"demo", "unet", "--json", "--no-report"}).number("metrics.iou") >= 0.9);
  }

  TEST_CASE("steerable is exact under quarter turns, and beats a plain network on them") {
    const ProgramResult result = run_reel({"demo", "steerable", "--json", "--no-report"});
    CHECK(result.number("metrics.equivariance_error") < 1e-5);
    CHECK(result.number("metrics.equivariant_accuracy") > 0.9);
    CHECK(result.number("metrics.plain_accuracy") < 0.7);
  }
}

}  // namespace reel::testing
