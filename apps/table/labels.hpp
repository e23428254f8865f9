#pragma once

#include <functional>
#include <reel/apps/table/table.hpp>

namespace reel::app {

// Refuses a label that differs from another only in letter case, or a rare one that is one slip
// from a common one. Merging them would be a guess, since Aa and aa or Iran and Iraq do differ, so
// a command that calls this offers --keep-labels. `where` gives the place of a row.
void require_unlike_labels(const Categories& categories,
                           const std::function<std::string(Index)>& where);

constexpr const char* keep_labels_help = "Labels that differ by a letter or its case are not typos";

}  // namespace reel::app
