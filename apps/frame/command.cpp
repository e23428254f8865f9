#include <reel/apps/frame/command.hpp>

namespace reel::app {

std::vector<CommandEntry>& commands() {
  static std::vector<CommandEntry> entries;
  return entries;
}

}  // namespace reel::app
