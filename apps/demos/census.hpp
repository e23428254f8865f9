// Counts of a prey and its predator over time, for the calibrate demo.
#pragma once

#include <reel/apps/frame/session.hpp>

namespace reel::app {

struct Census {
  Tensor times;   // [n], rising
  Tensor counts;  // [n, 2], positive
};

// A table with columns time, prey and predators, in any order of rows; or a .json file with y_init
// at time 0, and y at the times ts.
Census read_census(Session& session, const std::string& path);

}  // namespace reel::app
