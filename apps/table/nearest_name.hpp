// Names as people mistype them, in any script.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reel::app {

bool equal_ignoring_case(std::string_view left, std::string_view right);

// The candidate that the fewest slips turn into `name`, if it is near enough to be what was meant.
std::optional<std::string> nearest_name(std::string_view name,
                                        const std::vector<std::string>& candidates);

// " Did you mean 'x'?", or nothing: the end of an error message.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace reel::app
