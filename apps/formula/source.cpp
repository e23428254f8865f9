#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <reel/apps/formula/source.hpp>
#include <reel/apps/report/text.hpp>
#include <reel/engine/error.hpp>

namespace reel::app {
namespace {

namespace conversion = boost::locale::conv;

std::string place_of(const std::string& name, Index line) {
  return line > 0 ? fmt::format("{}, line {}", name, line) : name;
}

// Columns on a terminal, where some scripts take two to a character. fmt knows, and pads by it.
std::size_t width_of(const std::string& text) {
  const std::size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

}  // namespace

std::string Span::text() const {
  return conversion::utf_to_utf<char>(source->text.substr(begin, end - begin));
}

void Span::refuse(const std::string& cause) const {
  constexpr std::size_t context = 50;  // characters on each side
  const std::size_t size = source->text.size();
  const std::size_t first = begin - std::min(begin, context);
  const std::size_t last = std::min(size, begin + context);
  const auto piece = [&](std::size_t from, std::size_t to) {
    return without_controls(Span{source, from, to}.text());
  };
  const std::string before = (first > 0 ? "..." : "") + piece(first, begin);
  const std::size_t marks = std::max<std::size_t>(width_of(piece(begin, std::min(end, last))), 1);
  throw Error(fmt::format("{}, column {}: {}\n  {}{}{}\n  {}{}",
                          place_of(source->name, source->line), begin + 1, cause, before,
                          piece(begin, last), last < size ? "..." : "",
                          std::string(width_of(before), ' '), std::string(marks, '^')));
}

Span span_of(std::string_view text, const std::string& name, Index line) {
  if (characters_in(text) > longest_formula) {
    fail(place_of(name, line), "has {} characters, and the limit is {}.", characters_in(text),
         longest_formula);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);  // a byte-order mark has no column
  try {
    const auto source = std::make_shared<Source>(
        Source{name, line, conversion::utf_to_utf<char32_t>(std::string(text), conversion::stop)});
    return {source, 0, source->text.size()};
  } catch (const conversion::conversion_error&) {
    fail(place_of(name, line), "is not UTF-8 text. Save or type it as UTF-8.");
  }
}

}  // namespace reel::app
