// A command is one file in commands/ that registers itself. See commands/info.cpp.
#pragma once

#include <reel/apps/frame/option.hpp>
#include <reel/apps/frame/session.hpp>

namespace reel::app {

class Command {
 public:
  virtual ~Command() = default;
  virtual Options options() { return {}; }  // beyond those that every command has
  virtual void run(Session& session) = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;  // one line, which is also the title of its report
  std::string example;
  std::string details;       // more for --help
  bool writes_files = true;  // if not, it writes none until it calls Session::open_output
  std::shared_ptr<Command> command;
};

std::vector<CommandEntry>& commands();

template <class Kind>
bool add_command(CommandEntry entry) {
  entry.command = std::make_shared<Kind>();
  commands().push_back(std::move(entry));
  return true;
}

}  // namespace reel::app
