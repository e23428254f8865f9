#include <algorithm>
#include <cmath>
#include <reel/nn/optim/line_search.hpp>

namespace reel::nn {
namespace {

constexpr double enough_decrease = 1e-4;
constexpr double enough_flattening = 0.9;
constexpr int max_evaluations = 60;

// The minimum of the cubic through two points and their slopes, kept away from both ends.
double interpolate(const LinePoint& a, const LinePoint& b) {
  const double width = b.step - a.step;
  const double bend = a.slope + b.slope - 3 * (b.value - a.value) / width;
  const double root = std::copysign(std::sqrt(bend * bend - a.slope * b.slope), width);
  const double fraction = 1 - (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
  return a.step + width * (std::isnan(fraction) ? 0.3 : std::clamp(fraction, 0.05, 0.95));
}

}  // namespace

std::optional<LinePoint> wolfe_search(const std::function<LinePoint(double)>& at,
                                      const LinePoint& start, double first_step, double rounding) {
  // `low` is the best point so far. Once there is a `high`, a good step lies between the two.
  LinePoint low = start;
  std::optional<LinePoint> high;
  double step = first_step;
  for (int evaluation = 0; evaluation < max_evaluations; ++evaluation) {
    const LinePoint point = at(step);
    const double ceiling = std::min(start.value + enough_decrease * step * start.slope, low.value);
    if (!std::isfinite(point.value + point.slope) || point.value > ceiling + rounding) {
      high = point;
    } else if (std::abs(point.slope) <= -enough_flattening * start.slope) {
      return point;
    } else {
      if (point.slope * (high ? high->step - low.step : 1) >= 0) high = low;
      low = point;
    }
    step = high ? interpolate(low, *high) : 4 * step;
    if (high && std::abs(high->step - low.step) <= 1e-10 * low.step) break;
  }
  // Against a wall or a kink the slope never flattens, but a lower value is still progress.
  if (low.value < start.value - rounding) return at(low.step);
  return std::nullopt;
}

}  // namespace reel::nn
