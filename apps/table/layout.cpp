#include <algorithm>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/layout.hpp>
#include <reel/apps/table/notation.hpp>
#include <reel/apps/table/sample.hpp>

namespace reel::app {
namespace {

// The columns that hold numbers, judged by the later rows, which are past any title.
std::vector<Index> numeric_columns(const TextSample& sample) {
  std::vector<Index> numeric;
  for (Index column = 0; column < sample.width; ++column) {
    FormCounts counts;
    for (const TextLine& line : std::span(sample.lines).subspan(sample.lines.size() / 2)) {
      if (column < line.width() && line.values[column].form != Form::missing) {
        ++counts[line.values[column].form];
      }
    }
    if (!counts.is_text() && counts.counts != FormCounts{}.counts) numeric.push_back(column);
  }
  return numeric;
}

// Names that are numbers: the 0, 1, 2 of a data frame above decimals, or years in order.
bool has_counting_names(const TextSample& sample, const TextLine& line,
                        std::span<const Index> numeric) {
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
  const TextLine& last = sample.lines.back();
  const bool has_decimals = std::ranges::any_of(
      last.values, [](auto c) { return c.is_number() && c.form > Form::padded; });
  if (first == 0) return has_index || (numeric.size() > 2 && has_decimals);
  return first >= 1800 && first <= 2100 && line.starts_with_word(0);
}

// Short words above two or more columns of numbers, and nothing above columns of text. Letters
// alone could be data, such as ND for "not detected", so one must be like (s), m/s or %.
bool is_units_row(const TextSample& sample, const TextLine& line) {
  const std::vector<Index> numeric = numeric_columns(sample);
  if (&line == &sample.lines.back() || numeric.size() < 2) return false;
  if (const TextLine& next = *(&line + 1); next.numbers() < std::ssize(numeric)) return false;
  bool has_symbol = false;
  for (Index column = 0; column < line.width(); ++column) {
    if (line.values[column].form == Form::missing) continue;
    if (!line.starts_with_word(column) || line.cells[column].size() > 12 ||
        !std::ranges::binary_search(numeric, column)) {
      return false;
    }
    has_symbol |= line.cells[column].find_first_of("([/^%$\u00b0") != std::string::npos;
  }
  return has_symbol;
}

// A spreadsheet may have put a comment in quotes, or moved it with its column.
bool has_comment(const TextLine& line) {
  return std::ranges::any_of(line.cells, [](const auto& cell) { return cell.starts_with("# "); });
}

// The header is the fullest row of words above the data, below any gap after a title.
const TextLine* find_header(const TextSample& sample) {
  const std::vector<Index> numeric = numeric_columns(sample);
  const TextLine* header = nullptr;
  bool after_gap = false;
  for (const TextLine& line : sample.lines) {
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
    const bool could_be_title = !header && line.starts_with_word(0) && line.filled() < sample.width;
    if (words == 0 && !numeric.empty() && !could_be_title) continue;  // its numbers are missing
    const Index filled = std::min(line.filled(), sample.width);
    const Index best = header ? std::min(header->filled(), sample.width) : 0;
    const bool fits_better =
        header && line.width() == sample.width && header->width() != sample.width;
    const bool after_title =
        after_gap || (header && has_comment(*header) && !is_units_row(sample, line));
    if (filled > best || fits_better || (after_title && filled == best && numbers == 0)) {
      header = &line;
      after_gap = false;
    }
  }
  return header;
}

// As numpy.savetxt and gnuplot users write them: "# x y".
Strings names_in_comment(const TextLine& first, const Dialect& dialect) {
  const TextSample comment = take_sample(first.comment, dialect);
  if (comment.lines.empty()) return {};
  const TextLine& line = comment.lines[0];
  return line.width() == first.width() && line.numbers() == 0 ? line.cells : Strings{};
}

// The header's cells, or none if it turns out to be a title above bare numbers.
Strings names_in_header(const std::string& source, const TextSample& sample,
                        const TextLine& header) {
  const TextLine& first = *(&header + 1);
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
  const TextSample sample = choose_delimiter(head);
  const bool is_cut_by_quote = sample.lines.size() < 2 && sample.end.offset < std::ssize(head);
  if (is_cut_by_quote) fail_open_quote(source, sample.end.line);
  if (sample.lines.empty()) fail(source, "has no rows of data.");

  Layout layout{sample.dialect};
  const TextLine* header = find_header(sample);
  if (header == &sample.lines.back()) fail(source, "has a header but no rows of data.");
  const TextLine& first = header ? *(header + 1) : sample.lines[0];
  if (header) layout.names = names_in_header(source, sample, *header);
  const TextLine* top = layout.names.empty() ? &first : header;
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
  const bool has_units = top == header && is_units_row(sample, first);
  if (has_units)
    layout.notes.push_back(fmt::format("Left out line {}, which holds units.", first.number + 1));
  const SplitEnd start = (has_units ? *(&first + 1) : first).lead_in;
  layout.first_line = start.line;
  layout.first_offset = start.offset;
  return layout;
}

void fail_open_quote(const std::string& source, Index line) {
  fail(fmt::format("{}, line {}", source, line + 1),
       "a quote opens here and is not closed. Inside quotes, write a quote as \"\".");
}

}  // namespace reel::app
