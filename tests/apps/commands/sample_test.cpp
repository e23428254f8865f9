#include <cmath>
#include <reel/apps/table/table.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using Strings = std::vector<std::string>;

ProgramResult sample(const std::string& model, const std::string& data, Strings options = {}) {
  const TemporaryFolder folder;
  options.insert(options.begin(), {"sample", folder.write("a.model", model), "--data", "-",
                                   "--json", "--no-report", "--threads", "1"});
  return run_reel(options, data);
}

// `names` has the model's name and the reference's for each parameter.
void check_reference(const std::string& posterior, const std::string& model,
                     const std::vector<std::pair<std::string, std::string>>& names) {
  const auto folder = reference_data("posteriors/" + posterior);
  if (!folder) return;
  const ProgramResult found = sample(model, contents_of(*folder + "/data.json"), {"--seed", "101"});
  ProgramResult known;
  known.output = contents_of(*folder + "/reference.json");
  CHECK(found.status == 0);
  for (const auto& pair : names) {
    const auto own = [&](const char* key) {
      return found.number("parameters." + pair.first + key);
    };
    const auto its = [&](const char* key) {
      return known.number("parameters." + pair.second + key);
    };
    CAPTURE(pair.first);
    CHECK(std::abs(own(".mean") - its(".mean")) <
          4 * std::hypot(own(".mcse_mean"), its(".mcse_mean")));
    CHECK(std::abs(own(".sd") / its(".sd") - 1) < 0.1);
    CHECK(own(".r_hat") < 1.01);
    CHECK(own(".ess_bulk") > 400);
  }
}

TEST_CASE("sample matches the reference for eight schools") {
  std::vector<std::pair<std::string, std::string>> names{{"mu", "mu"}, {"tau", "tau"}};
  for (int j = 1; j <= 8; ++j) {
    names.emplace_back(fmt::format("theta[{}]", j), fmt::format("theta[{}]", j));
  }
  check_reference("eight_schools_noncentered",
                  "mu ~ normal(0, 5)\ntau ~ half_cauchy(5)\nz[J] ~ normal(0, 1)\n"
                  "theta = mu + tau*z\ny ~ normal(theta, sigma)\n",
                  names);
}

TEST_CASE("sample matches the reference for kidscore_momiq") {
  check_reference("kidscore_momiq",
                  "a ~ flat()\nb ~ flat()\nsigma ~ half_cauchy(2.5)\n"
                  "kid_score ~ normal(a + b*mom_iq, sigma)\n",
                  {{"a", "beta[1]"}, {"b", "beta[2]"}, {"sigma", "sigma"}});
}

TEST_CASE("every method finds a conjugate posterior, and writes its draws as Stan CSV") {
  for (const std::string method : {"nuts", "metropolis", "vi", "laplace"}) {
    CAPTURE(method);
    const TemporaryFolder out;
    const ProgramResult result =
        sample("m[1] ~ normal(0, 1); twice = 2*m; y ~ normal(m, 1)", "y\n1\n2\n5\n",
               {"--method", method, "--out", out.path("")});
    CHECK(result.status == 0);
    CHECK(result.number("divergences") == 0);
    CHECK(std::abs(result.number("parameters.m[1].mean") - 2) <
          4 * result.number("parameters.m[1].mcse_mean"));
    CHECK(result.number("parameters.twice[1].sd") == doctest::Approx(1).epsilon(0.04));
    const app::Table draws = app::read_table(out.path("draws_1.csv"));
    CHECK(draws.names()[0] == "lp__");
    CHECK(draws.rows() == (method == "vi" || method == "laplace" ? 4000 : 1000));
    CHECK(close(draws.numbers("twice.1"), 2 * draws.numbers("m.1")));
  }
}

TEST_CASE("--prior leaves the observations out") {
  const ProgramResult result =
      sample("top ~ uniform(0, max(y)); t ~ uniform(0, top); y ~ normal(t, 0.01)", "y\n7\n8\n",
             {"--prior"});
  CHECK(result.number("parameters.top.mean") == doctest::Approx(4).epsilon(0.04));
  CHECK(result.number("parameters.t.mean") == doctest::Approx(2).epsilon(0.05));
}

TEST_CASE("sample drops rows only when asked, and only for the columns in use") {
  const std::string model = "m ~ flat(); y ~ normal(m, 1)";
  const std::string data = "x,y\n,1\n2,\n3,3\n";
  const ProgramResult refused = sample(model, data);
  CHECK(refused.status == 2);
  CHECK(contains(refused.errors, "--drop-missing"));
  CHECK(sample(model, data, {"--drop-missing"}).number("rows") == 2);
}

TEST_CASE("with no posterior, every method exits with 1 and names the parameters") {
  for (const std::string method : {"nuts", "metropolis", "vi", "laplace"}) {
    CAPTURE(method);
    const ProgramResult result =
        sample("a ~ flat(); b ~ flat(); y ~ normal(a + b, 1)", "y\n1\n2\n5\n",
               {"--method", method, "--warmup", "50", "--draws", "50"});
    CHECK(result.status == 1);
    CHECK(contains(result.errors, "cannot determine a and b"));
  }
}

TEST_CASE("the example models recover what their data was simulated with") {
  const auto example = [](const std::string& model, const std::string& data) {
    const std::string folder = source_path("apps/examples/");
    return sample(contents_of(folder + model), contents_of(folder + data));
  };
  const auto check = [](const ProgramResult& result, const std::string& name, double truth) {
    CHECK(result.status == 0);
    CHECK(std::abs(result.number(name + ".mean") - truth) < 3 * result.number(name + ".sd"));
  };
  check(example("kilns.model", "kilns.csv"), "parameters.percent_per_100", 12);
  check(example("decay.model", "decay.json"), "parameters.half_life", 4);
}

}  // namespace
}  // namespace reel::testing
