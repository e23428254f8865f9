#include <numbers>
#include <reel/apps/demos/cole_hopf.hpp>
#include <reel/apps/demos/method_of_lines.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_CASE("the method of lines is of fourth order") {
  const Tensor t = tensor({0, 0.4});
  const Tensor exact = app::cole_hopf(linspace(-1, 1, 65), t, 0.1);
  const auto error = [&](Index refinement) {
    return norm(app::burgers_by_lines(1, 0.1, t, 64, refinement) - exact).item();
  };
  CHECK(error(1) / error(2) == doctest::Approx(16).epsilon(0.15));
}

TEST_CASE("lagaris reaches 1e-7, and is worse beyond its range") {
  const ProgramResult result = run_reel({"demo", "lagaris", "--json", "--no-report"});
  CHECK(result.number("metrics.max_error") <= 1e-7);
  CHECK(result.number("metrics.max_error_beyond") > 1e-4);
}

TEST_SUITE("slow") {
  TEST_CASE("allen-cahn reaches 1e-3, and 1e-4 with --long") {
    CHECK(run_reel({"demo", "allen-cahn", "--json", "--no-report"}).number("metrics.relative_l2") <=
          1e-3);
    CHECK(run_reel({"demo", "allen-cahn", "--long", "--json", "--no-report"})
              .number("metrics.relative_l2") <= 1e-4);
  }

  TEST_CASE("inverse finds both coefficients within 0.1%, and physics beats supervision") {
    const ProgramResult result = run_reel({"demo", "inverse", "--json", "--no-report"});
    CHECK(result.number("metrics.max_relative_error") <= 1e-3);
    CHECK(result.number("metrics.sparse_relative_l2") < result.number("metrics.plain_relative_l2"));
  }
}

}  // namespace reel::testing
