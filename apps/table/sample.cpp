#include <map>
#include <optional>
#include <reel/apps/table/sample.hpp>
#include <utility>

namespace reel::app {
namespace {

constexpr Index sample_rows = 200;
constexpr Index sample_cells = 20'000;

}  // namespace

TextSample take_sample(std::string_view head, const Dialect& dialect) {
  TextSample sample{dialect};
  std::map<Index, Index> rows_by_width;
  Index cells = 0;
  Index numbers = 0;
  TextLine line;
  sample.end = split_rows(head, dialect, [&](const Row& row) {
    if (line.lead_in.line < 0) line.lead_in = {row.line, row.offset};
    if (row.is_comment && !row.is_empty()) line.comment = row.cells[0];
    if (row.is_comment) return true;
    if (row.is_empty()) return line.follows_gap = true;
    for (const std::string_view cell : row.cells) {
      line.cells.emplace_back(trimmed(cell));
      line.values.push_back(read_cell(cell));
    }
    line.number = row.line;
    cells += line.filled();
    numbers += line.numbers();
    ++rows_by_width[line.width()];
    sample.lines.push_back(std::exchange(line, {}));
    const Index rows = std::ssize(sample.lines);
    return rows < sample_rows && (rows < 20 || cells < sample_cells);
  });
  for (const auto& [width, rows] : rows_by_width) {
    if (rows < sample.rows_of_that_width) continue;
    sample.width = width;
    sample.rows_of_that_width = rows;
  }
  sample.share_of_numbers = static_cast<double>(numbers) / static_cast<double>(cells + 1);
  return sample;
}

// The right delimiter gives the most rows of one width and, among equals, the most numbers.
TextSample choose_delimiter(std::string_view head) {
  const auto has = [&](char letter) { return head.find(letter) != std::string_view::npos; };
  const char line_end =
      std::ranges::count(head, '\r') > 2 * std::ranges::count(head, '\n') + 1 || !has('\n') ? '\r'
                                                                                            : '\n';
  TextSample whole_lines = take_sample(head, {Dialect::no_delimiter, line_end});
  std::optional<TextSample> best;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    if (!has(delimiter) && !(delimiter == ' ' && has('\t'))) continue;
    TextSample sample = take_sample(head, {delimiter, line_end});
    if (sample.width < 2 || (delimiter == ' ' && sample.share_of_numbers == 0)) continue;
    const auto merit = [](const TextSample& s) {
      return std::pair(s.rows_of_that_width, s.share_of_numbers);
    };
    if (!best || merit(sample) > merit(*best)) best = std::move(sample);
  }
  if (!best) return whole_lines;

  // One name above 1,5 and 2,5 is one column with decimal commas.
  const auto& lines = whole_lines.lines;
  const bool is_one_column = best->dialect.delimiter == ',' && best->lines[0].width() == 1 &&
                             lines.size() > 1 && lines[0].starts_with_word(0) &&
                             std::all_of(lines.begin() + 1, lines.end(), [](const TextLine& line) {
                               return line.values[0].form != Form::text;
                             });
  return is_one_column ? whole_lines : *best;
}

}  // namespace reel::app
