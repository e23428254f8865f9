// What one cell of a text table holds. Some spellings, such as 1,234, mean nothing until the rest
// of the column is known, so a cell reports its form and notation.hpp decides.
#pragma once

#include <cstdint>
#include <reel/apps/table/spelling.hpp>

namespace reel::app {

enum class Form : std::uint8_t {
  whole,           // 12, 1e5, 1 234
  padded,          // 007 or 18 digits: a number, but as a label its spelling matters
  point,           // 1.5
  comma,           // 1,5
  grouped_point,   // 1,234.5 or 1,234,567: any decimal mark is a point
  grouped_comma,   // 1.234,5 or 1.234.567
  doubtful_point,  // 1.234, whose value is given as a decimal
  doubtful_comma,  // 1,234
  infinite,
  missing,    // nothing, NA, NaN, #N/A, ...
  decorated,  // 12%, $12, <12, 12 kg: meant as a number, but which?
  text,
};
constexpr std::size_t form_count = static_cast<std::size_t>(Form::text) + 1;

struct Cell {
  Form form;
  double value;  // NaN if it is not a number

  bool is_number() const { return form < Form::missing; }
};

Cell read_cell(std::string_view text);
double read_without_marks(std::string_view text);  // 1,234 as 1234

bool is_spreadsheet_error(std::string_view text);  // starts with #N/A, #DIV/0!, ...
bool looks_like_formula(std::string_view text);    // once any leading apostrophes are gone

}  // namespace reel::app
