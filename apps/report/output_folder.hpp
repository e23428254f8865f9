// The folder that a command writes to. A name that an input has there is never used.
#pragma once

#include <reel/apps/report/value.hpp>

namespace reel::app {

class OutputFolder {
 public:
  // Fails now, and not after the work, if it cannot be written. It is made with its first file.
  void open(const std::string& folder);
  const std::string& folder() const { return folder_; }

  // A file, a folder with the files in it, or "-" for the file behind standard input.
  void protect(const std::string& input);

  // Where to write `name`, the same each time: NAME.csv, or NAME-2.csv if that is an input.
  std::string path_for(const std::string& name);

  // Where to write a new file that is named after a title.
  std::string new_path(const std::string& title, const std::string& extension);

  struct File {
    std::string wanted, name;
  };
  const std::vector<File>& files() const { return files_; }

 private:
  bool is_taken(const std::string& name) const;
  std::string claim(const std::string& wanted);

  std::string folder_;
  Strings inputs_;
  std::vector<File> files_;
};

}  // namespace reel::app
