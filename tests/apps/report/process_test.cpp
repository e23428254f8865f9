#include <reel/tests/apps/program.hpp>

namespace reel::testing {

TEST_CASE("a process gets its arguments and input as plain text") {
  const std::string large(300000, 'x');  // more than a pipe holds
  CHECK(app::Process({"cat"}, large).wait().output == large);
  CHECK(app::Process({"echo", "$HOME; *"}).wait().output == "$HOME; *\n");
}

TEST_CASE("a process that fails or cannot start says why") {
  const app::ProcessResult failed = app::Process({"cat", "no-such-file"}).wait();
  CHECK(failed.status == 1);
  CHECK(contains(failed.errors, "no-such-file"));
  const app::ProcessResult absent = app::Process({"reel-no-such-program"}).wait();
  CHECK(absent.status == 127);
  CHECK(contains(absent.errors, "cannot run reel-no-such-program"));
}

}  // namespace reel::testing
