// Works out from the start of a text file what separates its cells, which row names the columns,
// and where the data begins.
#pragma once

#include <reel/apps/table/splitter.hpp>
#include <reel/apps/table/table.hpp>

namespace reel::app {

struct Layout {
  Dialect dialect;
  Strings names;  // one for each column; empty where the header has none
  bool has_header = false;
  Index first_line = 0;    // of the data, from 0
  Index first_offset = 0;  // the same in bytes
  Strings notes;
};

Layout find_layout(const std::string& source, std::string_view head);

[[noreturn]] void fail_open_quote(const std::string& source, Index line);

}  // namespace reel::app
