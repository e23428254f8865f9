// One text can be typed in many ways that look alike. utf8proc knows which.
#pragma once

#include <string>
#include <string_view>

namespace reel::app {

bool is_ascii(std::string_view text);
bool starts_with_letter(std::string_view text);   // of any script
std::string_view trimmed(std::string_view text);  // of every kind of space, and invisible marks

// The same for texts that differ only in Unicode's normal form, in width, in the kind or number of
// their spaces, or in the kind of a dash or apostrophe.
std::string plain_spelling(std::string_view text);
std::u32string folded_spelling(std::string_view text);  // and in letter case

// The insertions, deletions, replacements and swaps of neighbours that turn a into b. If they are
// more than `most`, the result is only some greater number.
std::size_t slips_between(std::u32string_view a, std::u32string_view b, std::size_t most);

}  // namespace reel::app
