#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <reel/apps/table/cell.hpp>

namespace reel::app {
namespace {

using Words = std::initializer_list<std::string_view>;
constexpr auto none = std::string_view::npos;
constexpr Cell not_a_number = {Form::text, NAN};
constexpr Cell missing = {Form::missing, NAN};
constexpr std::string_view digits = "0123456789";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The form of a number with `whole` digits, from `first` on, before anything else.
inline Form form_of(std::string_view text, std::size_t first, std::size_t whole) {
  const std::size_t mark = first + whole;
  if (mark == text.size() || (text[mark] != '.' && text[mark] != ',')) {
    return (text[first] == '0' && whole > 1) || whole > 15 ? Form::padded : Form::whole;
  }
  const bool has_comma = text[mark] == ',';
  const bool could_be_thousands = text.size() == mark + 4 && whole >= 1 && whole <= 3 &&
                                  text[first] != '0' &&
                                  std::ranges::all_of(text.substr(mark + 1), is_digit);
  if (could_be_thousands) return has_comma ? Form::doubtful_comma : Form::doubtful_point;
  return has_comma ? Form::comma : Form::point;
}

// Most cells are a few digits and a mark. Up to 15 digits make an exact float64, as does their
// power of ten, so one division rounds correctly (Clinger, 1990).
Cell read_short(std::string_view text) {
  static constexpr std::array<double, 16> powers{1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  if (text.empty() || text.size() >= powers.size()) return not_a_number;
  const std::size_t first = text[0] == '-' ? 1 : 0;
  std::size_t at = first;
  std::int64_t all_digits = 0;
  const auto take_digits = [&] {
    const std::size_t start = at;
    for (; at < text.size() && is_digit(text[at]); ++at)
      all_digits = 10 * all_digits + (text[at] - '0');
    return at - start;
  };
  const std::size_t whole = take_digits();
  if (at < text.size() && (text[at] == '.' || text[at] == ',')) ++at;
  const std::size_t decimals = take_digits();
  if (whole == 0 || at < text.size()) return not_a_number;
  const double sign = 1 - 2 * static_cast<double>(first);
  return {form_of(text, first, whole), sign * static_cast<double>(all_digits) / powers[decimals]};
}

// A number as C writes it, but with either decimal mark.
Cell read_plain(std::string_view text) {
  if (text.empty()) return not_a_number;
  const std::size_t first = text[0] == '-' ? 1 : 0;
  std::size_t mark = first;
  while (mark < text.size() && is_digit(text[mark])) ++mark;
  std::string_view usual = text;
  std::array<char, 64> with_point;
  if (mark < text.size() && text[mark] == ',' && text.size() <= with_point.size()) {
    usual = {with_point.data(), text.copy(with_point.data(), text.size())};
    with_point[mark] = '.';
  }
  double value = 0;
  const auto [end, error] = std::from_chars(usual.begin(), usual.end(), value);
  if (end != usual.end()) return not_a_number;
  if (error == std::errc::result_out_of_range) {
    value = std::strtod(std::string(usual).c_str(), nullptr);  // zero or infinity
  }
  if (!std::isfinite(value)) return {std::isnan(value) ? Form::missing : Form::infinite, value};
  return {form_of(text, first, mark - first), value};
}

// The same with + or Fortran's exponent, and with _ for the separators of thousands that cannot be
// a decimal mark.
std::string respelled(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  std::string result(text);
  for (char& letter : result) {
    if (letter == 'd' || letter == 'D') letter = 'e';
    if (letter == ' ' || letter == '\'') letter = '_';
  }
  return result;
}

// Whether the number starts with one to three digits, and then has groups of three after `mark`.
bool is_grouped(std::string_view text, char mark) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::size_t first = text.find_first_not_of(digits);
  if (first < 1 || first > 3 || text[first] != mark || text[0] == '0') return false;
  for (text.remove_prefix(first); text.starts_with(mark); text.remove_prefix(4)) {
    if (std::min(text.find_first_not_of(digits, 1), text.size()) != 4) return false;
  }
  return text.find(mark) == none;
}

Cell read_local(std::string_view spelling) {
  std::string text = respelled(spelling);
  for (const char mark : {'_', ',', '.'}) {
    const bool is_only_mark = std::ranges::count(text, '.') + std::ranges::count(text, ',') == 1;
    if (!is_grouped(text, mark) || (mark != '_' && is_only_mark)) continue;
    std::erase(text, mark);
    Cell cell = read_plain(text);
    if (cell.is_number() && mark != '_')
      cell.form = mark == ',' ? Form::grouped_point : Form::grouped_comma;
    return cell;
  }
  return read_plain(text);
}

bool is_missing(std::string_view text) {
  const Words words = {"",     "NA",  "na",  "N/A", "n/a", "<NA>", "NULL", "null",   "None",
                       "none", "nil", "\\N", "?",   "-",   "--",   ".",    "missing"};
  return std::ranges::find(words, text) != words.end() || is_spreadsheet_error(text);
}

bool is_decorated(std::string_view text) {
  const std::size_t first = text.find_first_of(digits);
  if (first == none) return false;
  const std::size_t end = text.find_last_of(digits) + 1;
  const std::string_view before = text.substr(0, first);
  const std::string_view after = text.substr(end);
  const auto is_symbols = [](std::string_view part) {
    return part.find_first_not_of(" -+.$%()<>=~'*\u20ac\u00a3\u00a5\u00b0") == none;
  };
  const bool is_unit =
      after.size() <= 6 && (trimmed(after) != after || after.starts_with("\u00b0"));
  return is_symbols(before) && (is_symbols(after) || is_unit) &&
         read_local(text.substr(first, end - first)).is_number();
}

Cell read_any(std::string_view text) {
  if (const Cell cell = read_plain(text); cell.is_number()) return cell;
  text = trimmed(text);
  if (starts_with_letter(text)) return is_missing(text) ? missing : read_plain(text);
  const std::string plain = is_ascii(text) ? "" : plain_spelling(text);
  if (!plain.empty()) text = plain;
  if (is_missing(text)) return missing;
  if (const Cell cell = read_local(text); cell.form != Form::text) return cell;
  return {is_decorated(text) ? Form::decorated : Form::text, NAN};
}

}  // namespace

Cell read_cell(std::string_view text) {
  const Cell cell = read_short(text);
  return cell.is_number() ? cell : read_any(text);
}

double read_without_marks(std::string_view text) {
  std::string bare = plain_spelling(text);
  std::erase_if(bare, [](char letter) { return letter == '.' || letter == ','; });
  return read_cell(bare).value;
}

bool is_spreadsheet_error(std::string_view text) {
  const Words errors = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  return text.starts_with('#') &&
         std::ranges::any_of(errors, [&](auto error) { return text.starts_with(error); });
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != none && std::string_view("=+-@").find(text[first]) != none &&
         !read_plain(text.substr(first)).is_number();
}

}  // namespace reel::app
