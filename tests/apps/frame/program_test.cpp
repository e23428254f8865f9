#include <reel/apps/frame/command.hpp>
#include <reel/engine/kernels/machine.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_CASE("info names the machine, and follows --threads") {
  const ProgramResult result = run_reel({"info", "--json", "--threads", "3"});
  CHECK(result.status == 0);
  CHECK(result.errors.empty());
  CHECK(result.text("version") == app::version());
  CHECK(result.text("simd") == simd_target());
  CHECK(contains(result.text("blas"), "OpenBLAS"));
  CHECK(result.number("threads") == 3);
}

TEST_CASE("every command has help with an example and the common options") {
  const std::string overview = run_reel({}).output;
  for (const app::CommandEntry& entry : app::commands()) {
    INFO(entry.name);
    CHECK(contains(overview, entry.summary));
    const ProgramResult help = run_reel({entry.name, "--help"});
    CHECK(help.status == 0);
    CHECK(contains(help.output, "Example: reel " + entry.name));
    CHECK(contains(help.output, "--no-report"));
  }
}

TEST_CASE("bad input gives status 2 and its cause") {
  const TemporaryFolder folder;
  const std::string typo = folder.write("typo.csv", "x,t,u\n0,0,0\n0,0,1\n0,0,1o\n");
  const std::vector<std::pair<app::Strings, std::string>> cases{
      {{"dmeo"}, "Did you mean 'demo'?"},
      {{"info", "--fast"}, "--fast"},
      {{"info", "--threads", "0"}, "--threads: must be at least 1"},
      {{"info", "--seed", "-1"}, "--seed: must be at least 0"},
      {{"demo", "burger"}, "Did you mean 'burgers'?"},
      {{"demo", "-x^2"}, "\"-x^2\""},
      {{"demo", "burgers", "--quick", "--long"}, "not both"},
      {{"demo", "burgers", "--data", ""}, "--data: needs a path"},
      {{"demo", "burgers", "--data", "absent.csv"}, "absent.csv"},
      {{"demo", "burgers", "--data", typo}, "line 4"},
      {{"demo", "burgers", "--out", typo + "/results"}, "is a file"},
  };
  for (const auto& [words, cause] : cases) {
    const ProgramResult result = run_reel(words);
    INFO(result.errors);
    CHECK(result.status == 2);
    CHECK(contains(result.errors, cause));
  }
  CHECK(contains(run_reel({"demo", "burger", "--json"}).text("error"), "burger"));
}

TEST_CASE("the seed decides the results, and the thread count does not") {
  const auto error_with = [](const char* seed, const char* threads) {
    return run_reel({"demo", "burgers", "--quick", "--json", "--no-report", "--seed", seed,
                     "--threads", threads})
        .number("metrics.relative_l2");
  };
  const double first = error_with("5", "1");
  CHECK(error_with("5", "2") == first);
  CHECK(error_with("6", "1") != first);
}

TEST_CASE("without gnuplot, the numbers are still written") {
  const TemporaryFolder out;
  const ProgramResult result{app::Process({"env", "PATH=" + out.path(""), build_path("bin/reel"),
                                           "demo", "burgers", "--quick", "--out", out.path("")})
                                 .wait()};
  CHECK(result.status == 0);
  CHECK(contains(result.output, "relative_l2"));
  CHECK(contains(result.output, "published: 0.00067"));
  CHECK(contains(result.errors, "gnuplot is not installed"));
  CHECK(contents_of(out.path("loss.csv")).starts_with("series,x,y\n"));
  CHECK(contains(contents_of(out.path("report.html")), "relative_l2"));
}

}  // namespace reel::testing
