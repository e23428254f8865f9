// A step that meets the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, 3.5):
// the value has fallen enough, and the slope has flattened enough.
#pragma once

#include <functional>
#include <optional>

namespace reel::nn {

struct LinePoint {
  double step = 0;
  double value = 0;
  double slope = 0;
};

// `at(step)` may give NaN, which shortens the step. `rounding` is the noise in a value: within it,
// the slope alone decides. The point returned is the last one evaluated; there is none if the
// search fails.
std::optional<LinePoint> wolfe_search(const std::function<LinePoint(double)>& at,
                                      const LinePoint& start, double first_step, double rounding);

}  // namespace reel::nn
