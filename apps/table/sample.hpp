// The first rows of a text file, from which its delimiter and header are worked out.
#pragma once

#include <algorithm>
#include <reel/apps/table/cell.hpp>
#include <reel/apps/table/splitter.hpp>
#include <reel/apps/table/table.hpp>

namespace reel::app {

struct TextLine {
  Strings cells;
  std::vector<Cell> values;
  Index number = 0;
  SplitEnd lead_in{.line = -1};  // where the comments and empty rows above it begin
  bool follows_gap = false;
  std::string comment;  // the last one above it

  Index width() const { return std::ssize(cells); }
  Index filled() const { return width() - std::ranges::count(cells, ""); }
  Index numbers() const { return std::ranges::count_if(values, &Cell::is_number); }
  Index used_width() const {
    Index used = width();
    while (used > 0 && cells[used - 1].empty()) --used;
    return used;
  }
  bool starts_with_word(Index column) const {
    if (column >= width() || values[column].form != Form::text) return false;
    return std::string_view("0123456789+-.").find(cells[column][0]) == std::string_view::npos;
  }
};

// The first rows that are not empty, as one dialect splits them.
struct TextSample {
  Dialect dialect;
  std::vector<TextLine> lines;
  SplitEnd end;
  Index width = 0;  // the commonest
  Index rows_of_that_width = 0;
  double share_of_numbers = 0;
};

TextSample take_sample(std::string_view head, const Dialect& dialect);
TextSample choose_delimiter(std::string_view head);

}  // namespace reel::app
