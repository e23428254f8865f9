#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <reel/apps/report/process.hpp>
#include <reel/engine/error.hpp>
#include <utility>

namespace reel::app {
namespace {

std::string contents(std::FILE* file) {
  std::string bytes(lseek(fileno(file), 0, SEEK_END), '\0');
  if (pread(fileno(file), bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    fail("reel", "cannot read a temporary file: {}.", std::strerror(errno));
  }
  return bytes;
}

}  // namespace

// In memory, since gnuplot does not notice when a full disk cuts its output short.
Process::File Process::temporary_file() {
  File file(fdopen(memfd_create("reel", MFD_CLOEXEC), "w+"), &std::fclose);
  if (!file) fail("reel", "cannot make a temporary file: {}.", std::strerror(errno));
  return file;
}

Process::Process(std::vector<std::string> arguments, const std::string& input) {
  const File source = temporary_file();
  if (pwrite(fileno(source.get()), input.data(), input.size(), 0) != std::ssize(input)) {
    fail("reel", "cannot write a temporary file: {}.", std::strerror(errno));
  }
  std::vector<char*> words(arguments.size() + 1, nullptr);
  for (std::size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, fileno(source.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, fileno(output_.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, fileno(errors_.get()), STDERR_FILENO);
  // In a process group of its own, so that Ctrl-C does not end a plot half drawn.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, words[0], &streams, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error == 0) return;
  id_ = 0;
  start_failure_ = fmt::format("cannot run {}: {}", arguments[0], std::strerror(error));
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

ProcessResult Process::wait() {
  if (id_ == 0) return {.status = 127, .errors = start_failure_};
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents(output_.get()),
          contents(errors_.get())};
}

}  // namespace reel::app
