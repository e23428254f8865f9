// The progress line, Ctrl-C, and tables as text.
#pragma once

#include <reel/apps/report/report.hpp>

namespace reel::app {

// From now on the first Ctrl-C only sets a flag. A second one ends the program.
void catch_interrupt();
bool was_interrupted();

// One line on standard error, if that is a terminal, redrawn ten times a second at most. Any thread
// may call these. A `total` of 0 means that it is not known.
void show_progress(Index done, Index total, std::string_view note, std::optional<double> value);
void clear_progress();

// In aligned columns, without its title, and without its header if that is empty.
std::string aligned(const Listing& table, std::size_t most_rows);

}  // namespace reel::app
