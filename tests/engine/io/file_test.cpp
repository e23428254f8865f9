#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::testing;
namespace fs = std::filesystem;

namespace {

using Writer = void (*)(const std::string& path, const Tensor& numbers);
const std::array<Writer, 4> writers{
    [](const std::string& path, const Tensor&) { write_file(path, std::string(8000, 'x')); },
    write_npy, [](const std::string& path, const Tensor& x) { write_npz(path, {{"x", x}}); },
    [](const std::string& path, const Tensor& x) { save(path, x); }};

// Writes in a child process, whose disk is full after 1,000 bytes. Returns its wait status.
int write_on_full_disk(Writer write, const std::string& path, void (*when_full)(int)) {
  const Tensor numbers = ones({1000});
  const pid_t child = fork();
  if (child == 0) {
    const rlimit small{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &small);
    static_cast<void>(std::signal(SIGXFSZ, when_full));
    _exit(fails_with([&] { write(path, numbers); }, {path, "too large"}) ? 2 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

TEST_CASE("a write that runs out of space leaves the old file and nothing else") {
  for (const Writer write : writers) {
    const TemporaryFolder folder;
    const std::string path = folder.write("result", "old");
    const int status = write_on_full_disk(write, path, SIG_IGN);
    CHECK(WEXITSTATUS(status) == 2);
    CHECK(read_file(path) == "old");
    CHECK(std::distance(fs::directory_iterator(folder.path("")), {}) == 1);
  }
}

TEST_CASE("a kill in the middle of a write leaves the old file, or none") {
  const auto die = [](int /*signal*/) { static_cast<void>(std::raise(SIGKILL)); };
  for (const Writer write : writers) {
    const TemporaryFolder folder;
    for (const std::string& path : {folder.write("result", "old"), folder.path("first")}) {
      const int status = write_on_full_disk(write, path, die);
      CHECK(WTERMSIG(status) == SIGKILL);
    }
    CHECK(read_file(folder.path("result")) == "old");
    CHECK_FALSE(fs::exists(folder.path("first")));
  }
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
