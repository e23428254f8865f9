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
constexpr std::string_view digits = "0123456789";
constexpr std::array<std::string_view, 5> spaces = {" ", "\t", "\u00a0", "\u202f", "\u2009"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// A number as C writes it, but with either decimal mark.
Cell read_plain(std::string_view text) {
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  std::size_t mark = first;
  while (mark < text.size() && is_digit(text[mark])) ++mark;
  const bool has_comma = mark < text.size() && text[mark] == ',';
  std::array<char, 64> with_point;
  if (has_comma && text.size() <= with_point.size()) {
    text = {with_point.data(), text.copy(with_point.data(), text.size())};
    with_point[mark] = '.';
  }

  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || text.empty()) return not_a_number;
  if (error == std::errc::result_out_of_range) {
    value = std::strtod(std::string(text).c_str(), nullptr);  // zero or infinity
  }
  if (!std::isfinite(value)) return {std::isnan(value) ? Form::missing : Form::infinite, value};

  const std::size_t whole = mark - first;
  if (mark == text.size() || text[mark] != '.') {
    return {(whole > 1 && text[first] == '0') || whole > 15 ? Form::padded : Form::whole, value};
  }
  const bool could_be_thousands = text.size() == mark + 4 && whole >= 1 && whole <= 3 &&
                                  text[first] != '0' &&
                                  std::ranges::all_of(text.substr(mark + 1), is_digit);
  if (could_be_thousands) return {has_comma ? Form::doubtful_comma : Form::doubtful_point, value};
  return {has_comma ? Form::comma : Form::point, value};
}

// The same with +, a typeset minus or Fortran's exponent, and with _ for the separators of
// thousands that cannot be a decimal mark.
std::string respelled(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  std::string result;
  const auto replace = [&](const auto& spellings, char replacement) {
    const auto found = std::ranges::find_if(spellings, [&](auto s) { return text.starts_with(s); });
    if (found == spellings.end()) return false;
    text.remove_prefix(found->size());
    result += replacement;
    return true;
  };
  while (!text.empty()) {
    const bool ordinary = text[0] >= ',' && text[0] <= '9';
    if (ordinary || !(replace(Words{"\u2212", "\u2013"}, '-') || replace(Words{"d", "D"}, 'e') ||
                      replace(spaces, '_') || replace(Words{"'", "\u2019"}, '_'))) {
      result += text[0];
      text.remove_prefix(1);
    }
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
  if (spelling.find_first_of(digits) == none && !spelling.starts_with('+'))
    return read_plain(spelling);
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
  const Words words = {"",     "NA",   "na",     "N/A",    "n/a",    "<NA>", "NULL",
                       "null", "None", "none",   "nil",    "\\N",    "?",    "-",
                       "--",   ".",    "\u2013", "\u2014", "missing"};
  return std::ranges::find(words, text) != words.end() || is_spreadsheet_error(text);
}

bool is_decorated(std::string_view text) {
  const std::size_t first = text.find_first_of(digits);
  if (first == none) return false;
  const std::size_t end = text.find_last_of(digits) + 1;
  const std::string_view before = text.substr(0, first);
  const std::string_view after = text.substr(end);
  const auto is_symbols = [](std::string_view part) {
    return part.find_first_not_of(" -+.$%()<>=~'*\u20ac\u00a3\u00a5\u00b0\u00a0") == none;
  };
  const bool is_unit =
      after.size() <= 6 && (trimmed(after) != after || after.starts_with("\u00b0"));
  return is_symbols(before) && (is_symbols(after) || is_unit) &&
         read_local(text.substr(first, end - first)).is_number();
}

}  // namespace

Cell read_cell(std::string_view text) {
  if (const Cell cell = read_plain(text); cell.is_number()) return cell;
  text = trimmed(text);
  if (is_missing(text)) return {Form::missing, NAN};
  if (const Cell cell = read_local(text); cell.form != Form::text) return cell;
  return {is_decorated(text) ? Form::decorated : Form::text, NAN};
}

double read_without_marks(std::string_view text) {
  std::string bare(text);
  std::erase_if(bare, [](char letter) { return letter == '.' || letter == ','; });
  return read_cell(bare).value;
}

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = none; text.size() != before;) {
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

bool is_spreadsheet_error(std::string_view text) {
  const Words errors = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  return std::ranges::any_of(errors, [&](auto error) { return text.starts_with(error); });
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != none && std::string_view("=+-@").find(text[first]) != none &&
         !read_plain(text.substr(first)).is_number();
}

}  // namespace reel::app
