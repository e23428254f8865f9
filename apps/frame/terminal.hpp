// Ctrl-C, and tables as text.
#pragma once

#include <reel/apps/report/report.hpp>

namespace reel::app {

// From now on the first Ctrl-C only sets a flag. A second one ends the program.
void catch_interrupt();
bool was_interrupted();

// In aligned columns, without its title, and without its header if that is empty.
std::string aligned(const Listing& table, std::size_t most_rows);

}  // namespace reel::app
