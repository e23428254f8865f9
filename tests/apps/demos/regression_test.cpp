// The regression and latent-model demos show what they claim to.
#include <reel/tests/apps/demos/run_demo.hpp>

namespace reel::testing {

TEST_CASE("curve-fit: the Bayesian band is the more honest one") {
  const ProgramResult result = run_demo("curve-fit");
  CHECK(result.number("metrics.bayes_coverage") > result.number("metrics.likelihood_coverage"));
  CHECK(result.number("metrics.bayes_crps") < result.number("metrics.likelihood_crps"));
}

TEST_CASE("bases: each beats the noise, and Chebyshev's is well conditioned") {
  const ProgramResult result = run_demo("bases");
  for (const std::string name : {"polynomial", "chebyshev", "fourier", "radial"}) {
    CHECK(result.number("metrics." + name + "_rmse") < 0.035);
  }
  CHECK(result.number("metrics.chebyshev_condition") < 10);
  CHECK(result.number("metrics.polynomial_condition") > 1e6);
}

TEST_CASE("clusters: the mixture finds what k-means cuts across") {
  const ProgramResult result = run_demo("clusters");
  CHECK(result.number("metrics.components") == 3);
  CHECK(result.number("metrics.largest_fall") < 1e-12);
  CHECK(result.number("metrics.mixture_purity") > 0.98);
  CHECK(result.number("metrics.kmeans_purity") < 0.9);
  CHECK(result.number("metrics.false_alarms") < 0.04);
}

TEST_CASE("pca and ppca meet their identities") {
  const ProgramResult pca = run_demo("pca", {"--quick"}), ppca = run_demo("ppca", {"--quick"});
  CHECK(pca.number("metrics.error_mismatch") < 1e-12);
  CHECK(pca.number("metrics.kernel_accuracy") > 0.99);
  CHECK(ppca.number("metrics.em_covariance_gap") < 1e-6);
}

TEST_SUITE("slow") {
  TEST_CASE("bias-variance: the terms add up, and the error peaks at interpolation") {
    const ProgramResult result = run_demo("bias-variance");
    CHECK(result.number("metrics.largest_gap") < 3.5);
    CHECK(result.number("metrics.peak_features") == 39);
    CHECK(result.number("metrics.widest_rmse") < result.number("metrics.peak_rmse") / 3);
  }
}

}  // namespace reel::testing
