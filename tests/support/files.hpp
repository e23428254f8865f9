// Where tests find and leave files.
#pragma once

#include <optional>
#include <string>

namespace reel::testing {

std::string source_path(const std::string& name);  // in the repository
std::string build_path(const std::string& name);

// A reference data file, which is not part of the repository: under $REEL_DATA, or else in
// ../shared/data. If it is absent, this says that the check is skipped.
std::optional<std::string> reference_data(const std::string& name);

// An empty folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  std::string write(const std::string& name, const std::string& bytes) const;  // returns the path

 private:
  std::string folder_;
};

std::string contents_of(const std::string& path);

}  // namespace reel::testing
