// Running another program. No shell is involved, so arguments and input are only ever text.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace reel::app {

struct ProcessResult {
  int status = 0;  // as a shell gives it: 127 if it could not start, 128 + N after signal N
  std::string output;
  std::string errors;
};

class Process {
 public:
  // Starts arguments[0], looked up on PATH, with `input` as its standard input.
  explicit Process(std::vector<std::string> arguments, const std::string& input = "");
  ~Process();  // ends the program if nobody waited for it
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  int id() const { return id_; }
  ProcessResult wait();

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  static File temporary_file();

  File output_ = temporary_file();  // unlike a pipe, a file never fills up and blocks the program
  File errors_ = temporary_file();
  int id_ = 0;
  std::string start_failure_;
};

}  // namespace reel::app
