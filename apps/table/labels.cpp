#include <algorithm>
#include <numeric>
#include <reel/apps/table/contents.hpp>
#include <reel/apps/table/labels.hpp>
#include <reel/apps/table/spelling.hpp>
#include <unordered_map>

namespace reel::app {
namespace {

constexpr std::size_t most_compared = 1000;  // the commonest labels, as models for a slip

struct Label {
  std::u32string letters;
  std::string_view text;
  Index rows = 0;
  Index first_row = 0;
};

std::vector<Label> commonest_first(const Categories& categories) {
  std::vector<Label> labels;
  for (const std::string& text : categories.labels) labels.push_back({folded_spelling(text), text});
  for (Index row = 0; const Index code : categories.codes.to_vector<Index>()) {
    if (labels[code].rows++ == 0) labels[code].first_row = row;
    ++row;
  }
  std::ranges::stable_sort(labels, std::greater{}, &Label::rows);
  return labels;
}

// Short codes and numbered names, as in "type A" and "site12", are close to one another by design.
bool is_slip_for(std::u32string_view typed, std::u32string_view meant) {
  if (slips_between(typed, meant, 1) != 1) return false;
  const std::size_t at = std::ranges::mismatch(typed, meant).in1 - typed.begin();
  const auto is_digit_in = [&](std::u32string_view text) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  constexpr std::u32string_view breaks = U" _-./";
  const std::size_t start = meant.substr(0, at).find_last_of(breaks) + 1;
  const std::size_t end = std::min(meant.find_first_of(breaks, at), meant.size());
  return end - start >= 4 && !is_digit_in(meant) && !(is_digit_in(typed) && at == meant.size());
}

}  // namespace

void require_unlike_labels(const Categories& categories,
                           const std::function<std::string(Index)>& where) {
  const auto refuse = [&](const Label& rare, const Label& usual, std::string_view difference) {
    fail(where(rare.first_row),
         "{} ({}) differs from {} ({}) only {}. If they are one label, spell them alike; if not, "
         "give --keep-labels.",
         excerpt(rare.text), counted(rare.rows, "row"), excerpt(usual.text),
         counted(usual.rows, "row"), difference);
  };
  const std::vector<Label> labels = commonest_first(categories);
  const auto common = std::span(labels).first(std::min(labels.size(), most_compared));
  std::unordered_map<std::u32string_view, const Label*> seen;
  for (const Label& label : labels) {
    const auto [twin, is_new] = seen.emplace(label.letters, &label);
    if (!is_new) refuse(label, *twin->second, "in letter case");
    for (const Label& usual : common) {
      if (usual.rows < (label.rows == 1 ? 2 : 20 * label.rows)) break;
      if (is_slip_for(label.letters, usual.letters)) refuse(label, usual, "by one letter");
    }
  }
}

}  // namespace reel::app
