// Running the real `reel` program from a test.
#pragma once

#include <reel/apps/report/process.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

struct ProgramResult : app::ProcessResult {
  // A value of the --json output, by a key such as "metrics.error" or "labels.0". A missing key
  // throws, with all that the program printed.
  double number(const std::string& key) const;
  Tensor numbers(const std::string& key) const;    // an array, nested ones flattened
  std::string text(const std::string& key) const;  // a string as it is; anything else as JSON
  bool has(const std::string& key) const;
};

// It runs in a folder that is then removed, so paths must be absolute. To see its files, pass
// --out.
ProgramResult run_reel(std::vector<std::string> arguments, const std::string& input = "");

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace reel::testing
