#include <utf8proc.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <memory>
#include <numeric>
#include <reel/apps/table/spelling.hpp>
#include <vector>

namespace reel::app {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

struct Character {
  utf8proc_category_t category = UTF8PROC_CATEGORY_CN;
  std::size_t bytes = 1;

  bool is_blank() const {
    return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_CF;
  }
};

Character first_of(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto bytes = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
  if (bytes <= 0) return {};
  return {utf8proc_category(code == '\t' ? ' ' : code), static_cast<std::size_t>(bytes)};
}

Character last_of(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && (text[start] & 0xC0) == 0x80) --start;
  return first_of(text.substr(start));
}

// Such as ² and ½. Their compatible forms would make 10² into 102.
bool has_small_digits(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(first_of(text).bytes)) {
    if (first_of(text).category == UTF8PROC_CATEGORY_NO) return true;
  }
  return false;
}

std::string normalised(std::string_view text, int options) {
  options |= UTF8PROC_COMPOSE | UTF8PROC_IGNORE | UTF8PROC_LUMP | UTF8PROC_STRIPCC;
  if (!has_small_digits(text)) options |= UTF8PROC_COMPAT;
  utf8proc_uint8_t* bytes = nullptr;
  const auto size = utf8proc_map(bytes_of(text), std::ssize(text), &bytes,
                                 static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (size >= 0) text = {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)};
  std::string result;
  std::ranges::unique_copy(trimmed(text), std::back_inserter(result),
                           [](char a, char b) { return a == ' ' && b == ' '; });
  return result;
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
}

bool starts_with_letter(std::string_view text) {
  const utf8proc_category_t category = first_of(text).category;
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && first_of(text).is_blank()) text.remove_prefix(first_of(text).bytes);
  while (!text.empty() && last_of(text).is_blank()) text.remove_suffix(last_of(text).bytes);
  return text;
}

std::string plain_spelling(std::string_view text) { return normalised(text, 0); }

std::u32string folded_spelling(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char32_t>(normalised(text, UTF8PROC_CASEFOLD));
}

std::size_t slips_between(std::u32string_view a, std::u32string_view b, std::size_t most) {
  constexpr std::size_t longest = 200;  // the work is the product of the lengths
  if (a == b) return 0;
  if (a.size() > std::min(b.size() + most, longest) || b.size() > a.size() + most) return most + 1;
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  auto above = row;
  auto two_above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
    if (std::ranges::min(row) > most) return most + 1;
  }
  return row.back();
}

}  // namespace reel::app
