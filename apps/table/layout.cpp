#include <algorithm>
#include <map>
#include <optional>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/layout.hpp>
#include <reel/apps/table/notation.hpp>
#include <utility>

namespace reel::app {
namespace {

constexpr Index sample_rows = 200;
constexpr Index sample_cells = 20'000;

struct Line {
  Strings cells;
  std::vector<Cell> values;
  Index number = 0;
  Index offset = 0;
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
struct Sample {
  Dialect dialect;
  std::vector<Line> lines;
  SplitEnd end;
  Index width = 0;  // the commonest
  Index rows_of_that_width = 0;
  double share_of_numbers = 0;
};

Sample take_sample(std::string_view head, const Dialect& dialect) {
  Sample sample{dialect};
  std::map<Index, Index> rows_by_width;
  Index cells = 0;
  Index numbers = 0;
  Line line;
  sample.end = split_rows(head, dialect, [&](const Row& row) {
    if (row.is_comment && !row.is_empty()) line.comment = row.cells[0];
    if (row.is_comment) return true;
    if (row.is_empty()) return line.follows_gap = true;
    for (const std::string_view cell : row.cells) {
      line.cells.emplace_back(trimmed(cell));
      line.values.push_back(read_cell(cell));
    }
    line.number = row.line;
    line.offset = row.offset;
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
Sample choose_delimiter(std::string_view head) {
  const char line_end = std::ranges::count(head, '\r') > 2 * std::ranges::count(head, '\n') + 1 ||
                                head.find('\n') == std::string_view::npos
                            ? '\r'
                            : '\n';
  const Sample whole_lines = take_sample(head, {Dialect::no_delimiter, line_end});
  std::optional<Sample> best;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    if (head.find_first_of(delimiter == ' ' ? " \t" : std::string{delimiter}) == head.npos)
      continue;
    Sample sample = take_sample(head, {delimiter, line_end});
    if (sample.width < 2 || (delimiter == ' ' && sample.share_of_numbers == 0)) continue;
    const auto merit = [](const Sample& s) {
      return std::pair(s.rows_of_that_width, s.share_of_numbers);
    };
    if (!best || merit(sample) > merit(*best)) best = std::move(sample);
  }
  if (!best) return whole_lines;

  // One name above 1,5 and 2,5 is one column with decimal commas.
  const auto& lines = whole_lines.lines;
  const bool is_one_column = best->dialect.delimiter == ',' && best->lines[0].width() == 1 &&
                             lines.size() > 1 && lines[0].starts_with_word(0) &&
                             std::all_of(lines.begin() + 1, lines.end(), [](const Line& line) {
                               return line.values[0].form != Form::text;
                             });
  return is_one_column ? whole_lines : *best;
}

// The columns that hold numbers, judged by the later rows, which are past any title.
std::vector<Index> numeric_columns(const Sample& sample) {
  std::vector<Index> numeric;
  for (Index column = 0; column < sample.width; ++column) {
    FormCounts counts;
    for (const Line& line : std::span(sample.lines).subspan(sample.lines.size() / 2)) {
      if (column < line.width() && line.values[column].form != Form::missing) {
        ++counts[line.values[column].form];
      }
    }
    if (!counts.is_text() && counts.counts != FormCounts{}.counts) numeric.push_back(column);
  }
  return numeric;
}

// Names that are numbers: the 0, 1, 2 of a data frame above decimals, or years in order.
bool has_counting_names(const Sample& sample, const Line& line, std::span<const Index> numeric) {
  const bool has_index = line.cells[0].empty() && numeric.size() > 1 && numeric[0] == 0;
  if (has_index) numeric = numeric.subspan(1);
  if (numeric.size() < 2 || line.width() != sample.width) return false;
  const double first = line.values[numeric[0]].value;
  for (Index position = 0; const Index column : numeric) {
    const Cell& cell = line.values[column];
    if (cell.form != Form::whole || cell.value != first + static_cast<double>(position++)) {
      return false;
    }
  }
  const Line& last = sample.lines.back();
  const bool has_decimals = std::ranges::any_of(
      last.values, [](auto c) { return c.is_number() && c.form > Form::padded; });
  if (first == 0) return has_index || (numeric.size() > 2 && has_decimals);
  return first >= 1800 && first <= 2100 && line.starts_with_word(0);
}

// The header is the fullest row of words above the data, below any gap after a title.
const Line* find_header(const Sample& sample) {
  const std::vector<Index> numeric = numeric_columns(sample);
  const Line* header = nullptr;
  bool after_gap = false;
  for (const Line& line : sample.lines) {
    const auto cells_that = [&](const auto& test) {
      return std::ranges::count_if(numeric, [&](Index column) {
        return column < line.width() && test(line.values[column]);
      });
    };
    const Index numbers = cells_that([](const Cell& cell) { return cell.is_number(); });
    const Index words = cells_that([](const Cell& cell) { return cell.form == Form::text; });
    after_gap = after_gap || (line.follows_gap && !numeric.empty());
    if (numbers > 0 && words <= numbers && !line.starts_with_word(numeric[0])) {
      if (2 * line.filled() <= sample.width && line.starts_with_word(0) && !header) continue;
      const bool has_full_header = header && header->filled() > 1;
      return !has_full_header && has_counting_names(sample, line, numeric) ? &line : header;
    }
    if (words == 0 && !numeric.empty() && header) continue;
    if (words == 0 && !numeric.empty() && !line.starts_with_word(0)) continue;
    const Index filled = std::min(line.filled(), sample.width);
    const Index best = header ? std::min(header->filled(), sample.width) : 0;
    const bool fits_better =
        header && line.width() == sample.width && header->width() != sample.width;
    if (filled > best || fits_better || (after_gap && filled == best && numbers == 0)) {
      header = &line;
      after_gap = false;
    }
  }
  return header;
}

// As numpy.savetxt and gnuplot users write them: "# x y".
Strings names_in_comment(const Line& first, const Dialect& dialect) {
  const Sample comment = take_sample(first.comment, dialect);
  if (comment.lines.empty()) return {};
  const Line& line = comment.lines[0];
  return line.width() == first.width() && line.numbers() == 0 ? line.cells : Strings{};
}

// The header's cells, or none if it turns out to be a title above bare numbers.
Strings names_in_header(const std::string& source, const Sample& sample, const Line& header) {
  const Line& first = *(&header + 1);
  if (header.width() >= first.used_width() && header.used_width() <= first.width()) {
    const bool is_padded_title = header.filled() == 1 && first.filled() > 2;
    return is_padded_title ? Strings{} : header.cells;
  }
  if (first.width() != sample.width) return header.cells;  // the row is at fault
  const char delimiter = sample.dialect.delimiter;
  if (header.width() == 1) return {};
  if (header.width() + 1 == first.width() && (delimiter == ' ' || delimiter == '\t') &&
      (first.cells[0] == "1" || first.starts_with_word(0))) {  // R gives row names no heading
    Strings names = header.cells;
    names.insert(names.begin(), "");
    return names;
  }
  if (delimiter == ' ') return {};
  fail(fmt::format("{}, line {}", source, first.number + 1),
       "has {}, but the header on line {} has {}.{}", counted(first.width(), "cell"),
       header.number + 1, header.width(),
       delimiter == ',' && first.width() > header.width()
           ? " Numbers or text with a comma in them need quotes."
           : "");
}

}  // namespace

Layout find_layout(const std::string& source, std::string_view head) {
  const Sample sample = choose_delimiter(head);
  const bool is_cut_by_quote = sample.lines.size() < 2 && sample.end.offset < std::ssize(head);
  if (is_cut_by_quote) fail_open_quote(source, sample.end.line);
  if (sample.lines.empty()) fail(source, "has no rows of data.");

  Layout layout{sample.dialect};
  const Line* header = find_header(sample);
  if (header == &sample.lines.back()) fail(source, "has a header but no rows of data.");
  const Line& first = header ? *(header + 1) : sample.lines[0];
  if (header) layout.names = names_in_header(source, sample, *header);
  const Line* top = layout.names.empty() ? &first : header;
  if (const Index titles = top - sample.lines.data(); titles > 0) {
    layout.notes.push_back(fmt::format("Left out {} above the table, starting with {}.",
                                       counted(titles, "line"), excerpt(sample.lines[0].cells[0])));
  }
  if (layout.names.empty()) {
    layout.names = names_in_comment(first, sample.dialect);
    layout.notes.emplace_back(layout.names.empty()
                                  ? "There is no header, so columns are named by their position."
                                  : "Took the names from the comment above the first row.");
  }
  layout.has_header = !layout.names.empty();
  if (!layout.has_header) layout.names.resize(sample.width);
  layout.first_line = first.number;
  layout.first_offset = first.offset;
  return layout;
}

void fail_open_quote(const std::string& source, Index line) {
  fail(fmt::format("{}, line {}", source, line + 1),
       "a quote opens here and is not closed. Inside quotes, write a quote as \"\".");
}

}  // namespace reel::app
