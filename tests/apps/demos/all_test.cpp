#include <reel/apps/frame/demo.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_CASE("every demo runs with --quick, has finite metrics, and draws its report") {
  for (const app::DemoEntry& demo : app::demos()) {
    INFO(demo.name);
    const TemporaryFolder out;
    const ProgramResult result =
        run_reel({"demo", demo.name, "--quick", "--json", "--threads", "1", "--out", out.path("")});
    INFO(result.output, result.errors);
    CHECK(result.status == 0);  // a metric that is not finite makes it 1
    CHECK(result.has("metrics"));
    if (!result.has("report")) continue;
    const std::string page = contents_of(result.text("report"));
    CHECK(contains(page, "<svg"));
    CHECK_FALSE(contains(page, "Not drawn"));
  }
}

TEST_CASE("the list has every demo, once") {
  const ProgramResult json = run_reel({"demo", "--json"});
  const ProgramResult text = run_reel({"demo"});
  int place = 0;
  for (const app::DemoEntry& demo : app::demos()) {
    CHECK(json.text(fmt::format("demos.{}", place++)) == demo.name);
    CHECK(contains(text.output, demo.question));
    int namesakes = 0;
    for (const app::DemoEntry& other : app::demos()) namesakes += other.name == demo.name ? 1 : 0;
    CHECK(namesakes == 1);
  }
}

}  // namespace reel::testing
