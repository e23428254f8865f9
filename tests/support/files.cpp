#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <reel/engine/error.hpp>
#include <reel/tests/support/files.hpp>
#include <sstream>

namespace reel::testing {

std::string source_path(const std::string& name) { return REEL_SOURCE_DIR "/" + name; }
std::string build_path(const std::string& name) { return REEL_BINARY_DIR "/" + name; }

std::optional<std::string> reference_data(const std::string& name) {
  const char* chosen = std::getenv("REEL_DATA");
  std::string path = (chosen ? chosen : source_path("../shared/data")) + "/" + name;
  if (std::filesystem::exists(path)) return path;
  fmt::print("skipped: no reference data {}\n", name);
  return std::nullopt;
}

TemporaryFolder::TemporaryFolder()
    : folder_(std::filesystem::temp_directory_path() / "reel-test-XXXXXX") {
  if (!mkdtemp(folder_.data())) fail("test", "cannot make the folder {}.", folder_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string contents_of(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) fail("test", "cannot read {}.", path);
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace reel::testing
