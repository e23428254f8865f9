#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <reel/apps/formula/tokens.hpp>

namespace reel::app {
namespace {

using Kind = Token::Kind;
using Text = std::u32string_view;

// The longer spellings come first.
constexpr std::array<std::pair<Text, std::string_view>, 14> spellings{{{U"**", "^"},
                                                                       {U".*", "*"},
                                                                       {U"./", "/"},
                                                                       {U".^", "^"},
                                                                       {U"<=", "<="},
                                                                       {U">=", ">="},
                                                                       {U"==", "=="},
                                                                       {U"!=", "!="},
                                                                       {U"&&", "&"},
                                                                       {U"||", "|"},
                                                                       {U"≤", "<="},
                                                                       {U"≥", ">="},
                                                                       {U"≠", "!="},
                                                                       {U"√", "√"}}};
constexpr Text single_symbols = U"+-*/^()[],<>=~&|;";
constexpr Text superscripts = U"⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺";

bool is_among(char32_t c, Text list) { return list.find(c) != Text::npos; }
bool is_between(char32_t c, char32_t low, char32_t high) { return low <= c && c <= high; }

// The ASCII character that `c` stands for, or `c` itself.
char32_t plain(char32_t c) {
  if (is_between(c, U'！', U'～')) return c - U'！' + '!';  // the full-width forms
  if (is_among(c, U"−–—‐‑‒")) return '-';
  if (is_among(c, U"×·⋅∙∗")) return '*';
  if (is_among(c, U"÷∕⁄")) return '/';
  if (is_among(c, U"∼˜")) return '~';
  if (c == U'ˆ') return '^';
  const bool is_space =
      is_between(c, 0x2000, 0x200B) || is_among(c, U"\t\r\n\u00A0\u202F\u205F\u2060\u3000\uFEFF");
  return is_space ? ' ' : c;
}

bool is_digit(char32_t c) { return is_between(c, '0', '9'); }

// Outside ASCII, anything but the blocks of punctuation and symbols: so any script will do.
bool is_letter(char32_t c) {
  if (c < 0xC0) return is_between(c | 0x20, 'a', 'z') || c == '_' || c == U'µ';
  const bool is_subscript_or_letterlike =
      is_between(c, 0x2080, 0x2089) || is_between(c, 0x2090, 0x209C) ||
      is_between(c, 0x2100, 0x214F) || c == U'∆' || c == 0x200C || c == 0x200D;
  return is_subscript_or_letterlike ||
         !(is_between(c, 0x2000, 0x2BFF) || is_between(c, 0x3000, 0x3004));
}

class Scanner {
 public:
  explicit Scanner(const Span& whole) : whole_(whole), text_(whole.source->text) {
    std::ranges::transform(text_, text_.begin(), plain);
  }

  Token next() {
    skip_spaces_and_comments();
    start_ = position_;
    if (position_ == text_.size()) return token(Kind::end, "");
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (is_among(peek(), superscripts)) return superscript();
    if (is_letter(peek())) return name();
    return peek() == '`' ? quoted_name() : symbol();
  }

 private:
  char32_t peek(std::size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : 0;
  }
  Span span() const { return {whole_.source, start_, position_}; }
  Token token(Kind kind, std::string text) const { return {kind, std::move(text), 0, span()}; }
  std::string ascii() const { return {text_.data() + start_, text_.data() + position_}; }
  void skip_digits() {
    while (is_digit(peek())) ++position_;
  }

  void skip_spaces_and_comments() {
    while (peek() == ' ' || peek() == '#') {
      const std::size_t line_end = peek() == '#' ? whole_.source->text.find('\n', position_) : 0;
      position_ = std::clamp(line_end, position_ + 1, text_.size());
    }
  }

  Token with_value(Kind kind, const std::string& digits) const {
    Token result = token(kind, digits);
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, result.number);
    if (error == std::errc::result_out_of_range)
      span().refuse("this number is outside the range of float64.");
    if (error != std::errc() || stop != end) span().refuse("this is not a number.");
    return result;
  }

  Token number() {
    while (is_digit(peek()) || peek() == '.') ++position_;
    const std::size_t sign = is_among(peek(1), U"+-") ? 1 : 0;
    if (is_among(peek(), U"eEdD") && is_digit(peek(1 + sign))) {
      const bool is_fortran = is_among(peek(), U"dD");
      position_ += 1 + sign;
      skip_digits();
      if (is_fortran) span().refuse("write e for a power of ten, or * for a product.");
    }
    return with_value(Kind::number, ascii());
  }

  Token superscript() {
    std::string digits;
    for (; is_among(peek(), superscripts); ++position_)
      digits += "0123456789-+"[superscripts.find(peek())];
    return with_value(Kind::superscript, digits.substr(digits[0] == '+' ? 1 : 0));
  }

  // A dot may join two parts, as in Sepal.Length.
  Token name() {
    const auto continues = [](char32_t c) { return is_letter(c) || is_digit(c); };
    while (continues(peek()) || (peek() == '.' && continues(peek(1)))) ++position_;
    return token(Kind::name, span().text());
  }

  Token quoted_name() {
    const std::size_t closing = text_.find('`', ++position_);
    if (closing == Text::npos) span().refuse("this ` is never closed.");
    position_ = closing + 1;
    if (closing == start_ + 1) span().refuse("needs a name between the backticks.");
    return token(Kind::quoted_name, Span{whole_.source, start_ + 1, closing}.text());
  }

  Token symbol() {
    for (const auto& [typed, usual] : spellings) {
      if (!Text(text_).substr(position_).starts_with(typed)) continue;
      position_ += typed.size();
      return token(Kind::symbol, std::string(usual));
    }
    const char32_t c = text_[position_++];
    if (is_among(c, single_symbols)) return token(Kind::symbol, ascii());
    const char* hint = is_among(c, U"{}")     ? "Use round brackets."
                       : c == '\\'            ? "Write names without it, as in sin(pi*x)."
                       : c == '!'             ? "For n!, write exp(lgamma(n + 1))."
                       : is_among(c, U"\"“”") ? "A name with spaces goes between `backticks`."
                                              : "If it is in a name, put that between `backticks`.";
    span().refuse(fmt::format("the character U+{:04X} means nothing in a formula. {}",
                              static_cast<std::uint32_t>(c), hint));
  }

  const Span& whole_;
  std::u32string text_;
  std::size_t position_ = 0;
  std::size_t start_ = 0;
};

}  // namespace

std::vector<Token> tokens_of(const Span& whole) {
  Scanner scanner(whole);
  std::vector<Token> tokens{scanner.next()};
  while (tokens.back().kind != Kind::end) tokens.push_back(scanner.next());
  return tokens;
}

}  // namespace reel::app
