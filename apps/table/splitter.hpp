// Cuts text into rows of cells as libcsv does, telling comments apart and counting lines.
#pragma once

#include <functional>
#include <reel/engine/shape.hpp>
#include <span>
#include <string_view>

namespace reel::app {

struct Dialect {
  static constexpr char no_delimiter = '\0';  // a single column

  char delimiter = ',';  // a space stands for any run of spaces and tabs
  char line_end = '\n';
};

struct Row {
  std::span<const std::string_view> cells;  // valid only during the call
  Index line;                               // where it starts, from 0
  Index offset;                             // the same in bytes
  bool is_comment;                          // if so, its one cell is what follows the #

  bool is_empty() const;
};

// Where the finished rows end. If that is short of the text's end, a quote is still open there.
struct SplitEnd {
  Index line = 0;
  Index offset = 0;
  bool has_stray_quote = false;  // a quoted cell that starts there has more text after its end
};

// Calls on_row for each row until it returns false.
SplitEnd split_rows(std::string_view text, const Dialect& dialect,
                    const std::function<bool(const Row&)>& on_row);

}  // namespace reel::app
