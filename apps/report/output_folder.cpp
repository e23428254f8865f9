#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <reel/apps/report/output_folder.hpp>
#include <reel/engine/error.hpp>

namespace reel::app {
namespace {

namespace fs = std::filesystem;

// "Loss (test)" gives "loss-test".
std::string file_stem(const std::string& title) {
  std::string stem;
  for (const unsigned char c : title.substr(0, 60)) {
    if (std::isalnum(c) != 0) {
      stem += static_cast<char>(std::tolower(c));
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  if (stem.ends_with('-')) stem.pop_back();
  return stem.empty() ? "figure" : stem;
}

}  // namespace

void OutputFolder::open(const std::string& folder) {
  std::error_code ignored;
  fs::path nearest = fs::absolute(folder);
  while (!fs::exists(nearest, ignored)) nearest = nearest.parent_path();
  const bool is_folder = fs::is_directory(nearest, ignored);
  if (!is_folder || access(nearest.c_str(), W_OK | X_OK) != 0) {
    fail(folder, "cannot hold the results, because {} is {}. Choose another folder with --out.",
         nearest.string(), is_folder ? "not writable" : "a file");
  }
  folder_ = folder;
}

void OutputFolder::protect(const std::string& input) {
  inputs_.push_back(input == "-" ? "/dev/stdin" : input);
}

bool OutputFolder::is_taken(const std::string& name) const {
  if (std::ranges::count(files_, name, &File::name) > 0) return true;
  const fs::path path = fs::path(folder_) / name;
  std::error_code ignored;
  return fs::exists(path, ignored) && std::ranges::any_of(inputs_, [&](const std::string& input) {
           return fs::equivalent(input, path, ignored) || fs::equivalent(input, folder_, ignored);
         });
}

std::string OutputFolder::claim(const std::string& wanted) {
  fs::create_directories(folder_);
  const fs::path parts = wanted;
  std::string name = wanted;
  for (int copy = 2; is_taken(name); ++copy) {
    name = fmt::format("{}-{}{}", parts.stem().string(), copy, parts.extension().string());
  }
  return name;
}

std::string OutputFolder::path_for(const std::string& name) {
  auto file = std::ranges::find(files_, name, &File::wanted);
  if (file == files_.end()) file = files_.insert(files_.end(), {name, claim(name)});
  return fs::path(folder_) / file->name;
}

std::string OutputFolder::new_path(const std::string& title, const std::string& extension) {
  const std::string name = claim(file_stem(title) + extension);
  files_.push_back({name, name});
  return fs::path(folder_) / name;
}

}  // namespace reel::app
