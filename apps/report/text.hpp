// Keeping users' text as text.
#pragma once

#include <string>
#include <string_view>

namespace reel::app {

// With a space for each control character, which a terminal might obey, other than those kept.
std::string without_controls(std::string_view text, std::string_view kept = "");

// Safe between the tags of HTML or SVG, and in a quoted attribute.
std::string escape_markup(std::string_view text);

std::string replace_all(std::string_view text, std::string_view part, std::string_view with);

std::size_t characters_in(std::string_view utf8);

}  // namespace reel::app
