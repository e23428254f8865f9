#include <boost/locale/encoding_utf.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/engine/io/npy.hpp>

namespace reel::app {

Table read_table(const std::string& path) { return read_table(InputFile(path)); }

Table read_table(const InputFile& file) {
  return Table(is_npy(file) || is_zip(file) ? read_array_table(file) : read_text_table(file));
}

std::string default_column_name(Index position) { return fmt::format("column{}", position + 1); }

void require_column_limit(const std::string& source, Index columns) {
  if (columns > most_columns) {
    fail(source, "has {} columns, and the limit is {}.", columns, most_columns);
  }
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t most_letters = 40;
  auto letters = boost::locale::conv::utf_to_utf<char32_t>(std::string(text));
  if (letters.size() > most_letters) letters = letters.substr(0, most_letters) + U"...";
  for (char32_t& letter : letters) {
    if (letter < U' ' || (letter >= 0x7f && letter < 0xa0))
      letter = U' ';  // a terminal obeys these
  }
  return fmt::format("'{}'", boost::locale::conv::utf_to_utf<char>(letters));
}

}  // namespace reel::app
