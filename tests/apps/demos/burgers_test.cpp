#include <numbers>
#include <reel/apps/demos/cole_hopf.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {

using std::numbers::pi;
constexpr double viscosity = 0.01 / pi;

TEST_CASE("the Cole-Hopf solution meets the equation and its conditions") {
  const Tensor x = linspace(-1, 1, 41);
  const auto u = [&](double dx, double t) {
    return flatten(app::cole_hopf(x + dx, tensor({t}), viscosity));
  };
  CHECK(close(u(0, 0), -sin(pi * x)));
  CHECK(close(slice(u(0, 0.7), 0, 0, 41, 40), 0));
  const double h = 1e-4;
  for (const double t : {0.2, 0.9}) {
    const Tensor u_t = (u(0, t + h) - u(0, t - h)) / (2 * h);
    const Tensor u_x = (u(h, t) - u(-h, t)) / (2 * h);
    const Tensor u_xx = (u(h, t) - 2 * u(0, t) + u(-h, t)) / (h * h);
    CHECK(close(u_t + u(0, t) * u_x - viscosity * u_xx, 0, 1e-5));
  }
}

TEST_CASE("the Cole-Hopf solution agrees with the published file") {
  const auto path = reference_data("burgers/burgers.csv");
  if (!path) return;
  const Tensor exact = app::cole_hopf(linspace(-1, 1, 256), linspace(0, 0.99, 100), viscosity);
  CHECK(max(abs(flatten(exact) - app::read_table(*path).numbers("u"))).item() < 1e-10);
}

TEST_CASE("burgers uses --data only for scoring, says what it read, and keeps it") {
  const TemporaryFolder folder;
  const std::string bytes = "t,x,u\n0,0.5,-2\n0,-0.5,2\n";       // twice the initial condition
  const std::string data = folder.write("solution.csv", bytes);  // the name of a plot's file
  const ProgramResult scored =
      run_reel({"demo", "burgers", "--quick", "--json", "--data", data, "--out", folder.path("")});
  const ProgramResult plain = run_reel({"demo", "burgers", "--quick", "--json", "--no-report"});
  CHECK(scored.number("metrics.relative_l2") == doctest::Approx(0.5));
  CHECK(scored.number("metrics.residual_rms") == plain.number("metrics.residual_rms"));
  CHECK(contains(scored.text("read"), R"("rows":2)"));
  CHECK(contents_of(data) == bytes);
  CHECK(app::read_table(folder.path("solution-2.csv")).rows() == 25600);
}

TEST_SUITE("slow") {
  TEST_CASE("burgers reaches a relative error of 1e-5") {
    const ProgramResult result = run_reel({"demo", "burgers", "--json", "--no-report"});
    CHECK(result.number("metrics.relative_l2") <= 1e-5);
  }

  TEST_CASE("burgers --long reaches 1e-6") {
    const ProgramResult result = run_reel({"demo", "burgers", "--long", "--json", "--no-report"});
    CHECK(result.number("metrics.relative_l2") <= 1e-6);
  }
}

}  // namespace reel::testing
