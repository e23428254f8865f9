#include <fmt/core.h>

#include <reel/apps/report/drawing.hpp>
#include <reel/apps/report/process.hpp>

namespace reel::app {

Drawing draw_with(const Strings& command, const std::string& script, const std::string& package) {
  const ProcessResult result = Process(command, script).wait();
  if (result.status == 127) {
    return {.note =
                fmt::format("{} is not installed (Debian's package is {}).", command[0], package)};
  }
  const std::size_t start = result.output.find("<svg");
  if (result.status == 0 && start != std::string::npos) return {result.output.substr(start)};
  const std::string reason = result.errors.substr(0, result.errors.find_last_not_of(" \n") + 1);
  return {.note = fmt::format("{} failed: {}", command[0], reason.substr(reason.rfind('\n') + 1))};
}

}  // namespace reel::app
