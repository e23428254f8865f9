#include <cmath>
#include <filesystem>
#include <reel/apps/table/table.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

struct Study {
  TemporaryFolder folder;
  std::string inputs = folder.write("inputs.txt", "g = 9.81\nx ~ uniform(0, 10)\n");

  ProgramResult suggest(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"suggest", inputs});
    arguments.insert(arguments.end(), {"--json", "--no-report", "--out", folder.path("out")});
    return run_reel(arguments);
  }
  std::string parabola() const {  // (x - 4)^2
    return folder.write("runs.csv", "id,x,y\n1,0,16\n2,2,4\n3,5,1\n7,7,9\n8,10,failed\n9,9,25\n");
  }
};

TEST_CASE("suggest, fed its own proposals, finds a maximum from nothing") {
  const Study study;
  std::string runs = "id,x,y\n";
  ProgramResult result = study.suggest({});
  for (int round = 0; round < 4; ++round) {
    const app::Table next = app::read_table(result.text("next.file"));
    CHECK(close(next.numbers("g"), 9.81));
    for (Index row = 0; row < next.rows(); ++row) {
      const double x = next.numbers("x").at({row});
      runs += fmt::format("{},{},{}\n", next.text("id")[row], x, x * std::exp(-x / 3));
    }
    result = study.suggest({study.folder.write("runs.csv", runs), "--maximize", "--count", "2"});
  }
  CHECK(result.number("runs") == 10);
  const std::string earlier = study.folder.path("out/next.earlier-1.csv");
  CHECK(!std::filesystem::exists(earlier));
  const std::string unused = contents_of(result.text("next.file"));  // these may be under way
  study.suggest({study.folder.path("runs.csv")});
  CHECK(contents_of(earlier) == unused);
  CHECK(close(result.numbers("next.ids"), tensor({11, 12})));
  CHECK(std::abs(result.number("best.inputs.x") - 3) < 0.1);
}

TEST_CASE("suggest matches results by id, and counts a missing one as failed") {
  const Study study;
  const ProgramResult together = study.suggest({study.parabola()});
  const ProgramResult apart = study.suggest(
      {study.folder.write("design.csv", "id,x\n9,9\n1,0\n2,2\n3,5\n7,7\n8,10\n"),
       study.folder.write("results.csv", "y;id\r\n9;7\r\n25;9\r\n1;3\r\n16;1\r\n4;2\r\n")});
  CHECK(apart.text("next.inputs") == together.text("next.inputs"));
  CHECK(apart.number("failed_ids.0") == 8);
  CHECK(apart.number("best.id") == 3);
  CHECK(apart.number("next.ids.0") == 10);
  CHECK(std::abs(apart.number("next.inputs.x.0") - 4) < 0.5);
}

TEST_CASE("suggest keeps clear of a run that is under way") {
  const Study study;
  const double first = study.suggest({study.parabola()}).number("next.inputs.x.0");
  const std::string more = contents_of(study.parabola()) + fmt::format("10,{},\n", first);
  const ProgramResult next = study.suggest({study.folder.write("more.csv", more), "--running=10"});
  CHECK(next.number("failed_runs") == 1);
  CHECK(next.number("running") == 1);
  CHECK(std::abs(next.number("next.inputs.x.0") - first) > 0.05);
}

TEST_CASE("suggest names the best observation of a simulator without noise") {
  const ProgramResult result = run_reel({"suggest", source_path("apps/examples/reactor.txt"),
                                         source_path("apps/examples/reactor_runs.csv"),
                                         "--maximize", "--json", "--no-report"});
  CHECK(result.number("best.observed") == 61.73);
  CHECK(result.number("noise_sd") < 0.01);
}

TEST_CASE("suggest goes on when every run failed, and refuses what is unclear") {
  const Study study;
  const auto on = [&](const std::string& text, const std::string& option = "--seed=0") {
    return study.suggest({study.folder.write("runs.csv", text), option});
  };
  CHECK(contains(on("id,x,y\n1,2,NaN\n2,3,failed\n", "--target=y").text("warnings"), "No run"));
  CHECK(contains(on("id,x,y\n1,2,1\n2,30,2\n").text("warnings"), "outside its range"));
  CHECK(contains(on("id,x,a,b\n1,2,3,4\n").text("error"), "choose among a, b"));
  CHECK(contains(on("id,x,y\n1,2,3\n", "--running=5").text("error"), "no id 5"));
  CHECK(contains(on("id,x,y\n1,2,3.1\n2,3,4.O\n3,4,5.2\n").text("error"), "line 3"));
  CHECK(contains(on("id,x,y\n1,2,3.1\n2,3,stuck\n3,4,5.2\n").text("error"), "--failed"));
}

}  // namespace
}  // namespace reel::testing
