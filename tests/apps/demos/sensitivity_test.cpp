// The demos tersoff, screening and sobol.
#include <cmath>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

ProgramResult run_demo(const std::string& name, int seed) {
  return run_reel({"demo", name, "--json", "--no-report", "--seed", std::to_string(seed)});
}

}  // namespace

TEST_CASE("the bulk modulus's derivatives by autodiff and by differences agree") {
  const ProgramResult result = run_reel({"demo", "tersoff", "--quick", "--json", "--no-report"});
  CHECK(result.number("metrics.gradient_disagreement") < 1e-8);
  CHECK(result.number("metrics.hessian_disagreement") < 1e-5);
}

TEST_SUITE("slow") {
  TEST_CASE("the lasso finds the five active inputs, and ridge does not") {
    std::vector<double> lasso, ridge;
    for (int seed = 101; seed <= 105; ++seed) {
      const ProgramResult result = run_demo("screening", seed);
      lasso.push_back(result.number("metrics.lasso_found"));
      ridge.push_back(result.number("metrics.ridge_found"));
    }
    CHECK(sort(tensor(lasso)).at({2}) == 5);
    CHECK(sort(tensor(ridge)).at({2}) < 5);
  }

  TEST_CASE("Ishigami's indices are within 0.01 by both methods") {
    for (int seed = 101; seed <= 105; ++seed)
      CHECK(run_demo("sobol", seed).number("metrics.max_error") < 0.01);
  }

  TEST_CASE("first-order variance meets Monte Carlo while the uncertainty is small") {
    const ProgramResult result = run_demo("tersoff", 101);
    for (const std::string name : {"metrics.small", "metrics.correlated"}) {
      CHECK(result.number(name + "_monte_carlo_sd") ==
            doctest::Approx(result.number(name + "_first_order_sd")).epsilon(0.06));
    }
  }
}

}  // namespace reel::testing
