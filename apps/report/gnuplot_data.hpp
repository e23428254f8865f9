// A series as lines of gnuplot data, cut down to what a picture can show.
#pragma once

#include <reel/apps/report/plot.hpp>

namespace reel::app {

struct DataBlock {
  std::string lines;  // x, and then whichever of y, low, high and value the series has
  Index points = 0;   // that can be placed on the plot's scales
  bool thinned = false;
};

DataBlock data_block(const Series& series, const Plot::Content& plot);

}  // namespace reel::app
