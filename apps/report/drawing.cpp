#include <fmt/core.h>
#include <sys/resource.h>

#include <csignal>
#include <reel/apps/report/drawing.hpp>
#include <reel/apps/report/process.hpp>

namespace reel::app {

Drawing draw_with(const Strings& command, const std::string& script, const std::string& package) {
  // A tangled graph can keep Graphviz busy for minutes, even after this program has gone.
  constexpr rlim_t most_seconds = 20;
  const rlimit limit{.rlim_cur = most_seconds, .rlim_max = most_seconds};
  Process process(command, script);
  if (process.id() != 0) prlimit(process.id(), RLIMIT_CPU, &limit, nullptr);
  const ProcessResult result = process.wait();
  if (result.status == 128 + SIGKILL) {
    return {.note = fmt::format("{} did not finish in {} s.", command[0], most_seconds)};
  }
  if (result.status == 127) {
    return {.note =
                fmt::format("{} is not installed (Debian's package is {}).", command[0], package)};
  }
  const std::size_t start = result.output.find("<svg");
  if (result.status == 0 && start != std::string::npos) {
    if (result.output.rfind("</svg>") != std::string::npos) return {result.output.substr(start)};
    return {.note = fmt::format("the output of {} was cut short.", command[0])};
  }
  const std::string reason = result.errors.substr(0, result.errors.find_last_not_of(" \n") + 1);
  return {.note = fmt::format("{} failed: {}", command[0], reason.substr(reason.rfind('\n') + 1))};
}

}  // namespace reel::app
