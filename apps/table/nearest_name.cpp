#include <fmt/core.h>

#include <reel/apps/table/nearest_name.hpp>
#include <reel/apps/table/spelling.hpp>

namespace reel::app {

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return folded_spelling(left) == folded_spelling(right);
}

std::optional<std::string> nearest_name(std::string_view name,
                                        const std::vector<std::string>& candidates) {
  const std::u32string typed = folded_spelling(name);
  const std::size_t most_slips = (typed.size() + 1) / 3;
  std::size_t best = most_slips + 2;
  std::optional<std::string> nearest;
  for (const std::string& candidate : candidates) {
    const std::u32string letters = folded_spelling(candidate);
    std::size_t slips = slips_between(typed, letters, most_slips);
    if (slips > most_slips) {  // "mass" may still mean "mass (kg)"
      if (typed.size() < 3 || letters.find(typed) == std::u32string::npos) continue;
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
  return nearest ? fmt::format(" Did you mean '{}'?", *nearest) : "";
}

}  // namespace reel::app
