#include <algorithm>
#include <reel/apps/report/text.hpp>

namespace reel::app {

std::string without_controls(std::string_view text, std::string_view kept) {
  std::string result(text);
  for (char& c : result) {
    const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7f';
    if (control && kept.find(c) == std::string_view::npos) c = ' ';
  }
  return result;
}

std::string escape_markup(std::string_view text) {
  std::string result = replace_all(without_controls(text, "\n\t"), "&", "&amp;");
  result = replace_all(result, "<", "&lt;");
  result = replace_all(result, ">", "&gt;");
  return replace_all(result, "\"", "&quot;");
}

std::string replace_all(std::string_view text, std::string_view part, std::string_view with) {
  std::string result;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part)) {
    result.append(text.substr(0, at)).append(with);
    text.remove_prefix(at + part.size());
  }
  return result.append(text);
}

std::size_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace reel::app
