#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwctype>
#include <numeric>
#include <reel/apps/table/nearest_name.hpp>

namespace reel::app {
namespace {

std::wstring lower_case(std::string_view text) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::wstring letters = boost::locale::conv::utf_to_utf<wchar_t>(std::string(text));
  for (wchar_t& letter : letters) letter = static_cast<wchar_t>(towlower_l(letter, unicode));
  return letters;
}

// The fewest insertions, deletions, replacements and swaps of neighbours that turn a into b.
std::size_t edit_distance(const std::wstring& a, const std::wstring& b) {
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
  }
  return row.back();
}

}  // namespace

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return lower_case(left) == lower_case(right);
}

std::optional<std::string> nearest_name(std::string_view name,
                                        const std::vector<std::string>& candidates) {
  const std::wstring typed = lower_case(name);
  const std::size_t most_slips = (typed.size() + 1) / 3;
  std::size_t best = most_slips + 2;
  std::optional<std::string> nearest;
  for (const std::string& candidate : candidates) {
    const std::wstring letters = lower_case(candidate);
    std::size_t slips = edit_distance(typed, letters);
    if (slips > most_slips) {  // "mass" may still mean "mass (kg)"
      if (typed.size() < 3 || letters.find(typed) == std::wstring::npos) continue;
      slips = most_slips + 1;
    }
    if (slips < best) {
      best = slips;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates) {
  const auto nearest = nearest_name(name, candidates);
  return nearest ? " Did you mean '" + *nearest + "'?" : "";
}

}  // namespace reel::app
