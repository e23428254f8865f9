// The demos neural-ode, operators and calibrate.
#include <nlohmann/json.hpp>
#include <reel/tests/apps/demos/run_demo.hpp>

namespace reel::testing {

TEST_CASE("calibrate refuses counts that its model cannot have made") {
  const TemporaryFolder folder;
  const auto error = [&](const std::string& name, const std::string& bytes) {
    const ProgramResult result = run_demo("calibrate", {"--data", folder.write(name, bytes)});
    CHECK(result.status == 2);
    return result.text("error");
  };
  CHECK(contains(error("a.csv", "time,prey,predators\n0,3,1\n1,0,2\n2,3,1\n3,4,1\n"), "line 3"));
  CHECK(contains(error("b.csv", "time,prey,predators\n0,3,1\n1,2,2\n1,3,1\n3,4,1\n"), "twice"));
  CHECK(contains(error("c.json", R"({"ts": [1], "y": [[1, 2]]})"), "y_init"));
  CHECK(
      contains(error("d.json", R"({"ts": [1, 2], "y_init": [1, 1], "y": [[1, 2]]})"), "each time"));
}

TEST_SUITE("slow") {
  TEST_CASE("calibrate matches the reference posterior for hare and lynx") {
    const auto folder = reference_data("posteriors/lotka_volterra");
    if (!folder) return;
    const ProgramResult result = run_demo("calibrate", {"--data", *folder + "/data.json"});
    CHECK(result.status == 0);
    const auto reference = nlohmann::json::parse(contents_of(*folder + "/reference.json"));
    for (const auto& entry : reference.at("parameters").items()) {
      const std::string prefix = "parameters." + entry.key() + ".";
      const auto found = [&](const char* key) { return result.number(prefix + key); };
      const auto known = [&](const char* key) { return entry.value().at(key).get<double>(); };
      CAPTURE(prefix);
      const double error = std::hypot(found("mcse_mean"), known("mcse_mean"));
      CHECK(std::abs(found("mean") - known("mean")) < 4 * error);
      CHECK(std::abs(found("sd") / known("sd") - 1) < 0.1);
    }
  }

  TEST_CASE("neural-ode learns its term and extrapolates") {
    const ProgramResult result = run_demo("neural-ode");
    CHECK(result.number("metrics.term_error") < 0.05);
    CHECK(result.number("metrics.extrapolation_error") < 0.05);
    CHECK(std::abs(result.number("metrics.resnet_order") - 1) < 0.05);
  }

  TEST_CASE("operators reaches its targets, on a finer grid too") {
    const ProgramResult result = run_demo("operators");
    CHECK(result.number("metrics.fno_relative_l2") <= 0.01);
    CHECK(result.number("metrics.fno_fine_relative_l2") <= 0.01);
    CHECK(result.number("metrics.deeponet_mse") <= 1e-5);
  }
}

}  // namespace reel::testing
