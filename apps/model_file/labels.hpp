#pragma once

#include <reel/apps/model_file/data.hpp>

namespace reel::app {

// A warning if the groups of a column are hardly those that were meant: there is only one, or two
// labels look like spellings of one word. They are never merged, since Aa and aa may well differ.
std::optional<std::string> doubt_about_labels(const ModelData& data, const std::string& column,
                                              const Categories& groups);

}  // namespace reel::app
