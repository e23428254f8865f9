#pragma once

#include <reel/tests/apps/program.hpp>

namespace reel::testing {

// One run of a demo, with a fixed seed and JSON output.
inline ProgramResult run_demo(const std::string& name, std::vector<std::string> more = {}) {
  more.insert(more.begin(), {"demo", name, "--json", "--no-report", "--seed", "101"});
  return run_reel(more);
}

}  // namespace reel::testing
