#include <cmath>
#include <filesystem>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/execute.hpp>
#include <reel/apps/frame/terminal.hpp>
#include <reel/engine/io/file.hpp>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {
namespace {

using app::Session;

int execute(const std::function<void(Session&)>& body, const app::Invocation& invocation) {
  struct Trial : app::Command {
    std::function<void(Session&)> body;
    void run(Session& session) override { body(session); }
  };
  const auto command = std::make_shared<Trial>();
  command->body = body;
  return app::execute({.name = "trial", .command = command}, invocation);
}

}  // namespace

TEST_CASE("JSON nests its keys, and spells out what is not finite") {
  app::Json json;
  json.set("test.rmse", 0.1);
  json.set({"parameters", "a.b", "sd"}, NAN);
  json.set(std::string("c.d"), matrix({{1.5, INFINITY}, {-INFINITY, 0}}));
  json.set("labels", indices({1, 2}));
  json.set("converged", false);
  json.set("name", "\"\n\xff");
  CHECK(json.text() ==
        R"({"c.d":[[1.5,"inf"],["-inf",0.0]],"converged":false,"labels":[1,2],"name":"\"\n�",)"
        R"("parameters":{"a.b":{"sd":"nan"}},"test":{"rmse":0.1}})");
}

TEST_CASE("a NaN is shown without a sign") {
  const double nan = -std::numeric_limits<double>::quiet_NaN();
  CHECK(to_string(app::Value(nan)) == "nan");
  CHECK(to_string(app::Value(std::vector{1.5, nan})) == "1.5, nan");
}

TEST_CASE("a table on the terminal is aligned, and has no control characters") {
  const app::Listing table{"", {"name", "value"}, {{"αβ", 1.5}, {"\x1b[2J", 1000}, {"more", 0}}};
  CHECK(app::aligned(table, 2) ==
        "  name  value\n  αβ      1.5\n   [2J   1000\n  and 1 more rows\n");
}

TEST_CASE("a numerical failure gives status 1, and the results so far") {
  const TemporaryFolder out;
  const auto body = [](Session& session) {
    session.figure("rss", 0.1 + 0.2);
    fail<NumericalError>("cholesky", "not positive definite.");
  };
  CHECK(execute(body, {.out = out.path("")}) == 1);
  CHECK(contains(contents_of(out.path("results.csv")), "rss,0.30000000000000004"));
  CHECK(contains(contents_of(out.path("report.html")), "not positive definite"));
}

TEST_CASE("a metric that is not finite is not trusted") {
  const TemporaryFolder out;
  const auto body = [](Session& session) { app::Demo(session, "", {}).metric("error", NAN); };
  CHECK(execute(body, {.out = out.path("")}) == 1);
}

TEST_CASE("--no-report writes tables, and no page or plot") {
  const TemporaryFolder out;
  const auto body = [](Session& session) {
    session.table("Best fits", {"name", "value"}, {{"a", -1.5}});
    session.report.plot("Loss").history({1, 2});
  };
  CHECK(execute(body, {.out = out.path("new/folder"), .no_report = true}) == 0);
  CHECK(contents_of(out.path("new/folder/best-fits.csv")) == "name,value\na,-1.5\n");
  CHECK(std::distance(std::filesystem::directory_iterator(out.path("new/folder")), {}) == 1);
}

TEST_CASE("an input is never overwritten, however it was named") {
  const TemporaryFolder out;
  const std::string input = out.write("draws.csv", "input");
  const TemporaryFolder elsewhere;
  std::filesystem::create_symlink(input, elsewhere.path("link"));
  const auto body = [](Session& session) {
    write_file(session.output_path("draws.csv"), "early");
    write_file(session.output_path("draws.csv"), "output");
  };
  for (const std::string& name :
       {input, elsewhere.path("link"), out.path("./draws.csv"), out.path("")}) {
    std::filesystem::remove(out.path("draws-2.csv"));
    CHECK(execute(body, {.inputs = {name}, .out = out.path(""), .no_report = true}) == 0);
    CHECK(contents_of(input) == "input");
    CHECK(contents_of(out.path("draws-2.csv")) == "output");
  }
}

}  // namespace reel::testing
