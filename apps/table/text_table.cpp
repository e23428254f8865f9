// Reads the rows of a text table, a few pieces of the file at a time and each piece on its own
// thread. A piece is assumed to start with a row; if the one before ends inside quotes, the
// reading goes on from that row instead.
#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/layout.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/notation.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>

namespace reel::app {
namespace {

constexpr Index piece_bytes = Index{1} << 18;
constexpr Index longest_row = Index{1} << 23;

// The rows of a stretch of the file.
struct Rows {
  std::vector<TableColumn> columns;
  std::vector<FormCounts> forms;
  std::vector<Index> lines;
  Index comments = 0;
  Index empty_rows = 0;
  Index misfit_cells = 0;  // if the reading stopped at a row of the wrong width
  SplitEnd end;

  explicit Rows(std::size_t width) : columns(width), forms(width) {}
  void append(Rows& more);
};

void Rows::append(Rows& more) {
  for (std::size_t position = 0; position < columns.size(); ++position) {
    TableColumn& column = columns[position];
    TableColumn& added = more.columns[position];
    column.values.insert(column.values.end(), added.values.begin(), added.values.end());
    std::ranges::move(added.text, std::back_inserter(column.text));
    forms[position] += more.forms[position];
  }
  for (const Index line : more.lines) lines.push_back(end.line + line + 1);
  comments += more.comments;
  empty_rows += more.empty_rows;
  end = {end.line + more.end.line, end.offset + more.end.offset};
}

std::string_view without_formula_guard(std::string_view text) {
  return text.starts_with('\'') && looks_like_formula(text) ? text.substr(1) : text;
}

Rows read_piece(std::string_view text, const Layout& layout, std::span<const Notation> notations) {
  const std::size_t width = notations.size();
  std::size_t needed = width;  // unnamed columns at the end need not be there
  while (layout.has_header && needed > 1 && layout.names[needed - 1].empty()) --needed;

  Rows rows(width);
  rows.end = split_rows(text, layout.dialect, [&](const Row& row) {
    if (row.is_comment || row.is_empty()) {
      ++(row.is_comment ? rows.comments : rows.empty_rows);
      return true;
    }
    const std::size_t cells = row.cells.size();
    if (cells < needed || (cells > width && !Row{row.cells.subspan(width)}.is_empty())) {
      rows.misfit_cells = std::ssize(row.cells);
      return false;
    }
    for (std::size_t position = 0; position < width; ++position) {
      const std::string_view spelling = position < cells ? row.cells[position] : "";
      const Cell cell = read_cell(spelling);
      TableColumn& column = rows.columns[position];
      ++rows.forms[position][cell.form];
      column.values.push_back(notations[position].value(cell, spelling));
      if (notations[position].keeps_text) {
        column.text.emplace_back(without_formula_guard(trimmed(spelling)));
      }
    }
    rows.lines.push_back(row.line);
    return true;
  });
  return rows;
}

// Whole lines of about piece_bytes each.
std::vector<std::string_view> cut_into_pieces(std::string_view text, char line_end, Index size) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::min(text.find(line_end, size), text.size() - 1) + 1));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

// Takes memory once, for as many rows as those so far suggest.
void make_room(Rows& rows, const InputFile& file, Index bytes_read) {
  const Index expected = std::ssize(rows.lines) * (file.size() / bytes_read + 1);
  const Index bytes = expected * std::ssize(rows.columns) * Index{sizeof(double)};
  if (bytes > kernels::physical_memory_bytes()) {
    fail(file.name(), "has about {} rows, whose numbers need {} GB: more than this machine has.",
         expected, bytes / 1'000'000'000);
  }
  for (TableColumn& column : rows.columns) column.values.reserve(expected + expected / 8);
}

[[noreturn]] void fail_misfit(const InputFile& file, const Layout& layout, Index line,
                              Index cells) {
  const Index width = std::ssize(layout.names);
  fail(fmt::format("{}, line {}, column {}", file.name(), line + 1, std::min(cells, width) + 1),
       "this row has {}, but the table has {}. {}", counted(cells, "cell"),
       counted(width, "column"),
       cells < width ? "Check its separators, or start the line with # if it is a remark."
                     : "Check its separators; a cell that contains one needs quotes.");
}

// Reads at least up to the byte `stop`.
Rows read_rows(const InputFile& file, const Layout& layout, std::span<const Notation> notations,
               Index stop) {
  Rows rows(notations.size());
  rows.end = {layout.first_line, layout.first_offset};
  Index size = piece_bytes;
  for (Index batch = 0; rows.end.offset < std::min(stop, file.size()); ++batch) {
    const Index start = rows.end.offset;
    std::string text =
        file.read(start, batch == 0 ? size : std::max(size, 4 * piece_bytes * thread_count()));
    const bool is_last = start + std::ssize(text) == file.size();
    if (!is_last) text.resize(text.rfind(layout.dialect.line_end) + 1);
    const auto pieces = cut_into_pieces(text, layout.dialect.line_end, size);
    std::vector<Rows> parts(pieces.size(), Rows(0));
    kernels::parallel_for(std::ssize(pieces), [&](Index piece) {
      parts[piece] = read_piece(pieces[piece], layout, notations);
    });
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      Rows& part = parts[piece];
      rows.append(part);
      if (part.misfit_cells > 0) fail_misfit(file, layout, rows.end.line, part.misfit_cells);
      if (part.end.offset == std::ssize(pieces[piece])) continue;
      if (part.end.has_stray_quote || (is_last && piece + 1 == pieces.size())) {
        fail_open_quote(file.name(), rows.end.line);
      }
      break;
    }
    if (rows.end.offset == start) size *= 2;
    if (size > longest_row) {
      fail(fmt::format("{}, line {}", file.name(), rows.end.line + 1),
           "this row is longer than the limit of 8 MiB. Is a quote left open?");
    }
    if (batch == 0 && stop >= file.size() && rows.end.offset > start) {
      make_room(rows, file, rows.end.offset - start);
    }
  }
  return rows;
}

// Reads with the notations that the first piece suggests, and again if later cells change them.
Rows read_all_rows(const InputFile& file, const Layout& layout) {
  std::vector<Notation> notations(layout.names.size());
  for (Index stop = layout.first_offset + 1;; stop = file.size()) {
    Rows rows = read_rows(file, layout, notations, stop);
    std::vector<Notation> chosen = choose_notations(rows.forms, layout.dialect.delimiter);
    if (rows.end.offset == file.size() && chosen == notations) return rows;
    notations = std::move(chosen);
  }
}

void require_utf8(const std::string& text, const InputFile& file, Index line) {
  if (is_ascii(text)) return;
  try {
    boost::locale::conv::utf_to_utf<char32_t>(text, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    fail(fmt::format("{}, line {}", file.name(), line),
         "is not UTF-8 text. Save the file as \"CSV UTF-8\".");
  }
}

// Rows such as "Total" below a spreadsheet's data would pass for data whenever the column with
// their label is not used.
void leave_out_totals(Table::Contents& table) {
  const Strings words = {"total", "totals", "grand total", "sum", "mean", "average", "stdev"};
  const Strings& labels = table.columns[0].text;
  while (labels.size() > 1) {
    std::string_view label = labels.back();
    if (label.ends_with(':')) label.remove_suffix(1);
    const auto is_label = [&](const std::string& word) { return equal_ignoring_case(word, label); };
    if (std::ranges::none_of(words, is_label) || std::ranges::count(labels, labels.back()) > 1)
      break;
    table.notes.push_back(fmt::format("Left out line {}, which is a summary: {}.",
                                      table.lines.back(), excerpt(label)));
    table.lines.pop_back();
    for (TableColumn& column : table.columns) {
      column.values.pop_back();
      if (!column.text.empty()) column.text.pop_back();
    }
  }
}

Layout read_layout(const InputFile& file) {
  const std::string_view byte_order_mark = "\xef\xbb\xbf";
  const Index start = file.read(0, 3) == byte_order_mark ? 3 : 0;
  std::string head = file.read(start, piece_bytes);
  if (head.find('\0') != std::string::npos) {
    fail(file.name(), "is not UTF-8 text, .npy or .npz. Save the table as \"CSV UTF-8\".");
  }
  for (Index size = 4 * piece_bytes;
       size <= 2 * longest_row && std::ranges::count(head, '\n') < 1000; size *= 4) {
    head = file.read(start, size);
  }
  if (start + std::ssize(head) < file.size()) {
    head.resize(head.find_last_of("\r\n") + 1);
    if (head.empty()) fail(file.name(), "its first line is longer than the limit of 8 MiB.");
  }
  Layout layout = find_layout(file.name(), head);
  layout.first_offset += start;
  require_column_limit(file.name(), std::ssize(layout.names));
  for (const std::string& name : layout.names) require_utf8(name, file, layout.first_line);
  return layout;
}

}  // namespace

Table::Contents read_text_table(const InputFile& file) {
  const Layout layout = read_layout(file);
  Rows rows = read_all_rows(file, layout);
  Table::Contents table{.source = file.name(),
                        .columns = std::move(rows.columns),
                        .lines = std::move(rows.lines),
                        .notes = layout.notes};
  const auto note = [&](Index count, std::string_view what) {
    if (count > 0) table.notes.push_back(fmt::format("Left out {}.", counted(count, what)));
  };
  note(rows.comments, "comment line");
  note(rows.empty_rows, "empty row");

  Index decimal_commas = 0;
  for (Index position = 0; position < std::ssize(table.columns); ++position) {
    TableColumn& column = table.columns[position];
    const FormCounts& forms = rows.forms[position];
    const std::string& name = layout.names[position];
    const bool is_unnamed = name.empty() || name.starts_with("Unnamed: ");
    const bool is_empty = forms.of({Form::missing}) == std::ssize(table.lines);
    column.name = name.empty() ? default_column_name(position) : without_formula_guard(name);
    column.is_text = forms.is_text();
    column.is_listed = !is_unnamed || (!layout.has_header && !is_empty);
    if (!column.is_listed && !is_empty) {
      table.notes.push_back(fmt::format("Left out column {}, which has no name; ask for it as {}.",
                                        position + 1, excerpt(column.name)));
    }
    if (!column.is_text) decimal_commas += forms.of({Form::comma, Form::grouped_comma});
    for (std::size_t row = 0; row < column.text.size(); ++row) {
      require_utf8(column.text[row], file, table.lines[row]);
    }
  }
  leave_out_totals(table);
  if (decimal_commas > 0) table.notes.emplace_back("Read commas in numbers as decimal marks.");
  return table;
}

}  // namespace reel::app
