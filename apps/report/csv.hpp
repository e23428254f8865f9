// The numbers behind a report, with all their digits.
#pragma once

#include <reel/apps/report/report.hpp>

namespace reel::app {

void write_numbers(const std::string& path, const Listing& table);

// One row per point: its series, and whichever of x, y, low, high and value the plot has.
void write_numbers(const std::string& path, const Plot& plot);

}  // namespace reel::app
