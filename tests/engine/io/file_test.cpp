#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <reel/engine/io/file.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::testing;
namespace fs = std::filesystem;

TEST_CASE("a write that runs out of space leaves the old file and nothing else") {
  const TemporaryFolder folder;
  const std::string path = folder.write("result", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const Verdict refused =
      fails_with([&] { write_file(path, std::string(2000, 'x')); }, {path, "too large"});
  setrlimit(RLIMIT_FSIZE, &usual);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  CHECK(refused);
  CHECK(read_file(path) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path("")), {}) == 1);
}

TEST_CASE("replacing a file keeps its permissions and any link to it") {
  const TemporaryFolder folder;
  const std::string path = folder.write("private", "old");
  const fs::perms only_owner = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, only_owner);
  fs::create_symlink(path, folder.path("link"));
  const std::string bytes("a\0b", 3);
  write_file(folder.path("link"), bytes);
  CHECK(read_file(path) == bytes);
  CHECK(fs::is_symlink(folder.path("link")));
  CHECK(fs::status(path).permissions() == only_owner);
}

TEST_CASE("file errors name the path and the cause") {
  const TemporaryFolder folder;
  CHECK(fails_with([&] { read_file(folder.path("absent")); }, {"absent", "No such file"}));
  CHECK(fails_with([&] { read_file(folder.path("")); }, {"Is a directory"}));
  CHECK(fails_with([&] { write_file(folder.path("no/x"), ""); }, {"no/x", "No such file"}));
  CHECK(fails_with([&] { write_file(folder.path(""), ""); }, {"Is a directory"}));
}
