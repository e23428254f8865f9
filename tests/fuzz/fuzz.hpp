// What the fuzz targets share. A target gives any bytes to a reader, and uses the result as a
// command would. An Error is a pass. A crash, a leak or any other exception is a fault.
#pragma once

#include <cstdint>
#include <reel/engine/error.hpp>
#include <span>

namespace reel::fuzz {

void read(const std::string& bytes);  // each target defines it

// Goes on after a refusal, so that one input can try several things.
template <class Action>
void attempt(const Action& action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

void require(bool holds, const char* promise);

// The path of a file in memory that has these bytes, until the next call.
std::string as_file(const std::string& bytes);

// Changes `size` bytes in place, into at most `most`, and returns how many.
using Edit = std::size_t (*)(std::uint8_t* data, std::size_t size, std::size_t most);

// For a format that stores the length of its header just before it, at `start`. A blind edit would
// seldom keep that length right, so most edits are made in the header, and the length is mended.
// `buffer` holds `size` bytes. Returns the new size. `own_edit` takes turns with libFuzzer's.
std::size_t mutate_header(std::span<std::uint8_t> buffer, std::size_t size, unsigned seed,
                          std::size_t start, std::size_t length_bytes, Edit own_edit = nullptr);

}  // namespace reel::fuzz
