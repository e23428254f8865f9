#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

double median_of(const std::string& demo, const std::string& metric) {
  std::vector<double> values;
  for (int seed = 101; seed <= 105; ++seed) {
    values.push_back(
        run_reel({"demo", demo, "--seed", std::to_string(seed), "--json", "--no-report"})
            .number("metrics." + metric));
  }
  return sort(tensor(values)).at({2});
}

TEST_SUITE("slow") {
  TEST_CASE("a GP of 25 runs predicts the vacancy energy to 0.04 eV") {
    CHECK(median_of("surrogate", "test_mae") <= 0.04);
  }
  TEST_CASE("40 runs find Branin's minimum to 1e-3") {
    CHECK(median_of("bayes-opt", "regret") <= 1e-3);
  }
}

}  // namespace
}  // namespace reel::testing
