#include <filesystem>
#include <map>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using Words = std::vector<std::string>;

std::map<std::string, std::string> files_in(const TemporaryFolder& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path(""))) {
    files[entry.path().filename()] = contents_of(entry.path());
  }
  return files;
}

ProgramResult run_in_shell(const std::string& script, Words words) {
  words.insert(words.begin(), {"bash", "-c", script, build_path("bin/reel")});
  return {app::Process(words).wait()};
}

std::string example(const std::string& name) { return source_path("apps/examples/" + name); }

}  // namespace

TEST_CASE("on a full disk each command fails, names the file, and leaves the earlier results") {
  for (Words words : {Words{"pca", example("minerals.csv")},
                      Words{"fit", example("cooling.csv"), "temperature = a + b * minutes"},
                      Words{"sample", example("decay.model"), "--data", example("decay.json"),
                            "--draws", "20", "--warmup", "20"},
                      Words{"design", example("reactor.txt"), "--runs", "8"},
                      Words{"explain", "x^2", "--at", "x=1"}}) {
    INFO(words[0]);
    const TemporaryFolder out;
    words.insert(words.end(), {"--out", out.path(""), "--no-report", "--threads", "1"});
    REQUIRE(run_reel(words).status < 2);
    const auto before = files_in(out);
    REQUIRE_FALSE(before.empty());
    words.insert(words.end(), {"--seed", "9"});
    const ProgramResult full =
        run_in_shell(R"(set -o pipefail; (ulimit -f 0; exec "$0" "$@") 2>&1 | cat)", words);
    CHECK((full.status == 1 || full.status == 2));
    CHECK(contains(full.output, "cannot write this file: File too large"));
    CHECK(files_in(out) == before);
  }
}

TEST_CASE("results that cannot be printed are an error") {
  const ProgramResult result = run_in_shell(R"(exec "$0" "$@" > /dev/full)", {"info", "--json"});
  CHECK(result.status == 2);
  CHECK(contains(result.errors, "standard output"));
}

TEST_CASE("the chains of an earlier run do not stay among those of a new one") {
  const TemporaryFolder out;
  const auto sample = [&](const char* option, const char* value) {
    run_reel({"sample", example("decay.model"), "--data", example("decay.json"), "--draws", "20",
              "--warmup", "20", "--out", out.path(""), "--no-report", option, value});
    return files_in(out);
  };
  const auto four = sample("--chains", "4");
  const auto two = sample("--chains", "2");
  CHECK_FALSE(two.contains("draws_3.csv"));
  CHECK(two.at("earlier-draws_4.csv") == four.at("draws_4.csv"));
  CHECK_FALSE(sample("--method", "laplace").contains("draws_2.csv"));
}

}  // namespace reel::testing
