#pragma once

#include <reel/engine/error.hpp>
#include <reel/engine/io/file.hpp>

namespace reel::app {

// The text of a file that is parsed all at once. `kind` is such as "a model file".
inline std::string whole_file(const InputFile& file, std::string_view kind, Index most_mib = 1) {
  if (file.size() > most_mib << 20) {
    fail(file.name(), "has {} bytes, and the limit for {} is {} MiB.", file.size(), kind, most_mib);
  }
  return file.read(0, file.size());
}

}  // namespace reel::app
