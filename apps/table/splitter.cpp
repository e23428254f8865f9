#include <csv.h>

#include <algorithm>
#include <reel/apps/table/cell.hpp>
#include <reel/apps/table/splitter.hpp>
#include <vector>

namespace reel::app {
namespace {

// As std::find, but by memchr, which looks at many bytes at once.
const char* find(const char* start, const char* stop, char letter) {
  const char* found = std::char_traits<char>::find(start, stop - start, letter);
  return found != nullptr ? found : stop;
}

// libcsv copies each byte, which takes as long as reading the numbers. So the cells of a line are
// used where they lie, unless one has a quote or a line end inside; then this returns false.
bool split_in_place(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  constexpr auto none = std::string_view::npos;
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.find('\r') != none || line.find('\n') != none) return false;
  const bool by_spaces = delimiter == ' ';
  const char tab = delimiter == '\t' ? ' ' : '\t';
  const auto is_padding = [&](char letter) { return letter == ' ' || letter == tab; };
  const auto separates = [&](char letter) {
    return by_spaces ? is_padding(letter) : letter == delimiter;
  };
  cells.clear();
  for (const char *start = line.data(), *const stop = start + line.size();;) {
    while (start < stop && is_padding(*start)) ++start;
    const char* end = nullptr;
    if (start < stop && *start == '"') {
      end = find(start + 1, stop, '"');
      if (end++ == stop || (end < stop && !separates(*end))) return false;
      cells.emplace_back(start + 1, end - 1);
    } else {
      end = by_spaces ? std::find_if(start, stop, is_padding) : find(start, stop, delimiter);
      const char* last = end;
      while (last > start && is_padding(last[-1])) --last;
      if (last > start || !by_spaces) cells.emplace_back(start, last);
    }
    if (end == stop) return true;
    start = end + 1;
  }
}

// Gathers the cells of one row, which may take several lines.
class RowParser {
 public:
  explicit RowParser(char delimiter) : delimiter_(delimiter) {
    csv_init(&parser_, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser_, delimiter);
  }
  ~RowParser() { csv_free(&parser_); }
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  enum class Outcome : std::uint8_t { row, open_quote, stray_quote };

  Outcome add_line(std::string_view line) {
    if (!is_open_) {
      if (split_in_place(line, delimiter_, cells_)) return Outcome::row;
      letters_.clear();
      ends_.clear();
    }
    // A quote inside a bare cell, as in 5" disk, is harmless. But a cell that runs over several
    // lines must end properly, or one forgotten quote would swallow the rows up to the next.
    csv_set_opts(&parser_, CSV_EMPTY_IS_NULL | (is_open_ ? CSV_STRICT : 0));
    std::string spaced;
    if (delimiter_ == ' ' && line.find('\t') != std::string_view::npos) {
      spaced = line;
      std::ranges::replace(spaced, '\t', ' ');
      line = spaced;
    }
    const bool has_quote = line.find('"') != std::string_view::npos;
    is_open_ = is_open_ || has_quote;
    if (!parse(line) || (!line.ends_with('\n') && !parse("\n"))) return Outcome::stray_quote;
    if (is_open_) return Outcome::open_quote;
    cells_.clear();
    for (std::size_t start = 0; const std::size_t end : ends_) {
      cells_.emplace_back(letters_.data() + start, end - start);
      start = end;
    }
    return Outcome::row;
  }

  std::span<const std::string_view> cells() const { return cells_; }

 private:
  bool parse(std::string_view text) {
    const auto on_cell = [](void* letters, std::size_t count, void* context) {
      RowParser& self = *static_cast<RowParser*>(context);
      if (!letters && self.delimiter_ == ' ') return;
      if (letters) self.letters_.append(static_cast<const char*>(letters), count);
      self.ends_.push_back(self.letters_.size());
    };
    const auto on_row = [](int /*terminator*/, void* context) {
      static_cast<RowParser*>(context)->is_open_ = false;
    };
    // Its buffer would grow by 128 bytes at a time, which is quadratic wherever realloc copies.
    csv_set_blk_size(&parser_, csv_get_buffer_size(&parser_) + text.size() + 128);
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_row, this) == text.size();
  }

  csv_parser parser_{};
  char delimiter_;
  bool is_open_ = false;
  std::string letters_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
};

}  // namespace

bool Row::is_empty() const {
  return std::ranges::all_of(cells, [](std::string_view cell) { return cell.empty(); });
}

SplitEnd split_rows(std::string_view text, const Dialect& dialect,
                    const std::function<bool(const Row&)>& on_row) {
  RowParser parser(dialect.delimiter);
  SplitEnd done;
  for (SplitEnd next; next.offset < std::ssize(text);) {
    std::string_view line = text.substr(next.offset);
    line = line.substr(0, std::min(line.find(dialect.line_end), line.size() - 1) + 1);
    const bool starts_row = next.offset == done.offset;
    next = {next.line + 1, next.offset + std::ssize(line)};

    std::string_view start = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (starts_row && start.starts_with('#') && !is_spreadsheet_error(start)) {
      start.remove_prefix(1);
      if (!on_row({{&start, 1}, done.line, done.offset, true})) break;
    } else {
      const RowParser::Outcome outcome = parser.add_line(line);
      if (outcome == RowParser::Outcome::open_quote) continue;
      done.has_stray_quote = outcome == RowParser::Outcome::stray_quote;
      if (done.has_stray_quote || !on_row({parser.cells(), done.line, done.offset, false})) break;
    }
    done = next;
  }
  return done;
}

}  // namespace reel::app
