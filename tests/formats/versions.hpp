// Each numbered folder here holds files that Reel wrote in that format version, with the answers
// that it gave from them. They never change. docs/files.md says how to add a folder.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

using PathAction = std::function<void(const std::string& path)>;

// Checks the file of that name in every version. With REEL_ADD_FORMAT=N, folder N first gets the
// file if it lacks it.
inline void in_every_version(const std::string& name, const PathAction& write,
                             const PathAction& check) {
  namespace fs = std::filesystem;
  const fs::path root = source_path("tests/formats");
  if (const char* version = std::getenv("REEL_ADD_FORMAT")) {
    fs::create_directory(root / version);
    if (!fs::exists(root / version / name)) write(root / version / name);
  }
  int found = 0;
  for (const auto& folder : fs::directory_iterator(root)) {
    const std::string path = folder.path() / name;
    if (!folder.is_directory() || !fs::exists(path)) continue;
    INFO(path);
    check(path);
    ++found;
  }
  CHECK_MESSAGE(found > 0, "no version has ", name);
}

}  // namespace reel::testing
