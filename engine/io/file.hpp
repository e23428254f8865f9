// Reading and writing files. An error names the path and the cause.
#pragma once

#include <cstdio>
#include <memory>
#include <reel/engine/shape.hpp>
#include <span>
#include <string>
#include <string_view>

namespace reel {

// The file appears whole or not at all, even if the process is killed or the disk fills up: the
// bytes go to a temporary file beside it, which is then renamed.
void write_file(const std::string& path, std::string_view bytes);
void write_file(const std::string& path, std::span<const std::string_view> parts);  // end to end

std::string read_file(const std::string& path);  // "-" is standard input

// A file that is read a part at a time, so that it need not be in memory beside its numbers.
class InputFile {
 public:
  static constexpr Index most_piped_bytes = Index{1} << 31;  // a pipe has to be held whole

  explicit InputFile(const std::string& path);  // "-" is standard input
  InputFile(std::string name, std::string bytes);

  const std::string& name() const { return name_; }  // for messages
  Index size() const { return size_; }
  std::string read(Index offset, Index count) const;  // shorter where the file ends
  void read_into(void* destination, Index offset, Index count) const;  // all of them, or an error

 private:
  std::string name_;
  std::shared_ptr<std::FILE> file_;  // null if the bytes are held
  std::string bytes_;
  Index size_ = 0;
};

}  // namespace reel
