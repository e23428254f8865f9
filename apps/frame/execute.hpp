// One run of a command, from its parsed options to its exit status.
#pragma once

#include <reel/apps/frame/command.hpp>
#include <reel/apps/report/page.hpp>

namespace reel::app {

struct Invocation {
  Strings words;   // of the command line, after "reel"
  Strings inputs;  // the files that they name
  Index seed = 0;
  std::optional<Index> threads;
  bool json = false;
  std::string out;
  bool no_report = false;

  Options common_options();
};

// What a Session gathers.
struct Session::State {
  Invocation invocation;
  OutputFolder folder;
  Cover cover{.figures = {"Results", {"name", "value", "note"}}};
  Report report;
  Json json;
};

// Returns the exit status: 0, or 1 if the numbers cannot be trusted. Bad input throws.
int execute(const CommandEntry& entry, const Invocation& invocation);

// Reports bad input, and returns its exit status: 2.
int refuse(const std::exception& error, bool as_json);

}  // namespace reel::app
