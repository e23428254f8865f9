// The `reel` program under mpirun.
#include <filesystem>
#include <reel/engine/kernels/threads.hpp>
#include <reel/tests/ranks/mpirun.hpp>
#include <reel/tests/support/files.hpp>

namespace reel::testing {
namespace {

using Words = std::vector<std::string>;

Index count_of(const std::string& phrase, const std::string& text) {
  Index count = 0;
  for (auto at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1))
    ++count;
  return count;
}

void check_as_one_process(Words words, const std::string& file, const std::string& input = "") {
  const TemporaryFolder folder;
  words.insert(words.begin(), build_path("bin/reel"));
  words.insert(words.end(), {"--no-report", "--out", folder.path("out")});
  const app::ProcessResult one = app::Process(words, input).wait();
  const std::string expected = contents_of(folder.path("out/" + file));
  std::filesystem::remove_all(folder.path("out"));
  const app::ProcessResult two = mpirun(2, words, input);
  CHECK_MESSAGE(two.status == 0, two.errors);
  CHECK(count_of("Took", two.output) == 1);
  CHECK(two.output.substr(0, two.output.find("Took")) ==
        one.output.substr(0, one.output.find("Took")));
  CHECK(contents_of(folder.path("out/" + file)) == expected);
}

}  // namespace

TEST_CASE("commands print and write under mpirun what they do alone") {
  if (!has_mpi()) return;
  const std::string examples = source_path("apps/examples/");
  check_as_one_process({"fit", "-", "temperature = room + rise*exp(-minutes/tau)"}, "fitted.csv",
                       contents_of(examples + "cooling.csv"));
  check_as_one_process({"sample", examples + "decay.model", "--data", examples + "decay.json"},
                       "draws_2.csv");
}

TEST_CASE("ranks divide the cores, and an error is told once") {
  if (!has_mpi()) return;
  const std::string info = mpirun(2, {build_path("bin/reel"), "info", "--json"}).output;
  CHECK_MESSAGE(count_of("\"ranks\":2", info) == 1, info);
  CHECK(count_of(fmt::format("\"threads\":{},", std::max(thread_count() / 2, 1)), info) == 1);
  const app::ProcessResult refused = mpirun(2, {build_path("bin/reel"), "pca", "no-such.csv"});
  CHECK(refused.status == 2);
  CHECK(count_of("no-such.csv", refused.errors) == 1);
}

TEST_CASE("a build without MPI refuses to be one of several ranks" *
          doctest::skip(is_built_with_mpi())) {
  const auto result =
      app::Process({"env", "OMPI_COMM_WORLD_SIZE=2", build_path("bin/reel"), "info"}).wait();
  CHECK(result.status == 2);
  CHECK(count_of("built without MPI", result.errors) == 1);
}

}  // namespace reel::testing
