#include <nlohmann/json.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/tests/prob/mcmc/reference_models.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using namespace testing;
using nlohmann::json;

void check_against_reference(const std::string& name) {
  const auto folder = reference_data("posteriors/" + name);
  if (!folder) return;
  Data data;
  const json given = json::parse(contents_of(*folder + "/data.json"));
  for (const auto& [key, value] : given.items()) {
    data[key] = value.is_array() ? tensor(value.get<std::vector<double>>()) : scalar(value);
  }
  Rng rng(101);
  const Posterior posterior = sample(Algorithm::nuts, reference_models().at(name)(data), rng);
  INFO(name, "\n", to_string(posterior));
  CHECK(posterior.is_trustworthy());
  CHECK(posterior.divergences < 20);
  const json reference = json::parse(contents_of(*folder + "/reference.json"));
  for (const auto& entry : reference.at("parameters").items()) {
    const Summary& found = posterior.summary(entry.key());
    const auto known = [&](const char* key) { return entry.value().at(key).get<double>(); };
    CAPTURE(found.name);
    CHECK(found.r_hat < 1.02);
    CHECK(std::abs(found.mean - known("mean")) <
          4 * std::hypot(found.mcse_mean, known("mcse_mean")));
    CHECK(std::abs(found.sd / known("sd") - 1) < 0.1);
  }
}

TEST_CASE("eight schools matches its reference") {
  check_against_reference("eight_schools_noncentered");
}

TEST_SUITE("slow") {
  TEST_CASE("every reference posterior is matched under default settings") {
    for (const auto& model : reference_models()) check_against_reference(model.first);
  }
}

}  // namespace
}  // namespace reel::prob
