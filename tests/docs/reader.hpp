// The manual's examples are tested as they are printed. extract.cmake copies the Nth block of C++
// in PAGE.md to PAGE-N.inc, with `main` renamed `program`. A test supplies the data that the page
// takes for granted, includes the block, and checks what the page says about it.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <reel/tests/apps/program.hpp>

namespace reel::testing {

// A test's fixture: it works in an empty folder, and standard output goes to a file there.
class Reader {
 public:
  Reader() {
    std::filesystem::current_path(folder.path(""));
    std::fflush(stdout);
    std::FILE* file = std::fopen(".printed", "w");
    dup2(fileno(file), STDOUT_FILENO);
    std::fclose(file);
  }
  ~Reader() {
    const std::string text = printed();  // which has doctest's own messages too
    dup2(output_, STDOUT_FILENO);
    ::close(output_);
    std::fputs(text.c_str(), stdout);
    std::filesystem::current_path(start_);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  std::string printed() const {
    std::fflush(stdout);
    return contents_of(folder.path(".printed"));
  }

  // The number that was printed after `words`.
  double printed_after(const std::string& words) const {
    const std::string text = printed();
    REQUIRE(contains(text, words));
    return std::stod(text.substr(text.find(words) + words.size()));
  }

  const TemporaryFolder folder;

 private:
  std::filesystem::path start_ = std::filesystem::current_path();
  int output_ = dup(STDOUT_FILENO);
};

}  // namespace reel::testing
