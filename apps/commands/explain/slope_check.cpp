// No one step suits every function: a long one is biased, and a short one drowns in rounding. So
// steps grow from the shortest that x allows, and a longer one is believed only if it is more
// precise than the best so far and consistent with it. A nearby kink then does no harm.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <reel/apps/commands/explain/slope_check.hpp>
#include <vector>

namespace reel::app {
namespace {

using Outcome = OneSidedSlope::Outcome;
using Verdict = SlopeCheck::Verdict;

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double growth = 4;

struct Difference {
  double step;
  double change;
  double noise;  // in the change

  double slope() const { return change / step; }
};

std::vector<Difference> differences(const std::function<double(double)>& f, double x,
                                    double rounding, double direction) {
  const double centre = f(x);
  const int shortest = std::max(x == 0 ? -100 : std::ilogb(x) - 50, -1000);
  std::vector<Difference> found;
  for (double step = std::ldexp(1, shortest); step <= std::max(std::abs(x), 1.0) / 8;) {
    const double moved = x + direction * step;
    const double value = f(moved);
    if (!std::isfinite(value - centre)) break;
    found.push_back({moved - x, value - centre, 4 * (rounding + epsilon * std::abs(value))});
    step *= growth;
  }
  return found;
}

OneSidedSlope one_sided(const std::vector<Difference>& steps) {
  if (steps.size() < 3) return {Outcome::undefined};
  const double nearest = std::abs(steps[0].change);  // it shrinks with the step, unless f jumps
  if (nearest > 100 * steps[0].noise && std::abs(steps[2].change - steps[0].change) < 0.1 * nearest)
    return {Outcome::jumps};

  // Richardson's extrapolation cancels the error that is proportional to the step.
  const auto extrapolated = [&](std::size_t i) {
    return (growth * steps[i].slope() - steps[i + 1].slope()) / (growth - 1);
  };
  OneSidedSlope best{Outcome::unsettled, 0, std::numeric_limits<double>::infinity()};
  double typical = 0;  // the size of slopes around here, to judge a slope of 0 by
  for (std::size_t i = 0; i + 2 < steps.size(); ++i) {
    const double slope = extrapolated(i);
    const double error =
        std::abs(extrapolated(i + 1) - slope) + steps[i].noise / std::abs(steps[i].step);
    if (error < best.error && std::abs(slope - best.slope) <= 2 * (error + best.error)) {
      best = {Outcome::unsettled, slope, error};
      typical = std::max(std::abs(slope), std::abs(steps.back().slope()));
    }
  }
  if (best.error <= std::max(1e-4 * typical, 1e-9)) best.outcome = Outcome::settled;
  return best;
}

bool matches(const OneSidedSlope& side, double slope, double error = 0) {
  return std::abs(side.slope - slope) <= 4 * (side.error + error) + 1e-9 * std::abs(side.slope);
}

std::pair<Verdict, std::string> judge(const OneSidedSlope& left, const OneSidedSlope& right,
                                      double slope) {
  const auto either = [&](Outcome outcome) {
    return left.outcome == outcome || right.outcome == outcome;
  };
  const bool settled = left.outcome == Outcome::settled && right.outcome == Outcome::settled;
  if (either(Outcome::jumps))
    return {Verdict::jump, "The formula jumps here, so it has no derivative."};
  if (settled && !matches(left, right.slope, right.error)) {
    return {Verdict::kink,
            "The slopes on the two sides differ, so there is no derivative. What the tape gives "
            "is a convention."};
  }
  if (!std::isfinite(slope) && settled) {
    return {Verdict::not_finite,
            fmt::format("The slope is {}, but the chain rule passes through a number that is not "
                        "finite. Another form of the formula may avoid it.",
                        to_string(right))};
  }
  if (!std::isfinite(slope)) {
    return {Verdict::not_finite, "Differences find no slope that both sides share either."};
  }
  const auto confirms = [&](const OneSidedSlope& side) {
    return side.outcome == Outcome::settled && matches(side, slope);
  };
  if (either(Outcome::undefined)) {
    return {Verdict::edge,
            fmt::format("The formula is not finite just beside this point, so a slope can be "
                        "one-sided at most. Differences {} the tape's.",
                        confirms(left) || confirms(right) ? "confirm" : "do not confirm")};
  }
  if (!settled) {
    return {Verdict::unclear,
            "The differences do not settle, so nothing is confirmed. The formula is too steep "
            "here, or rounding hides its changes."};
  }
  if (confirms(left) && confirms(right)) return {Verdict::agrees, ""};
  return {Verdict::differs,
          fmt::format("Both sides have the slope {}, and the tape gives {:.6g}. That happens where "
                      "kinks cancel or a branch holds at one point only, and when numbers on the "
                      "tape overflow or lose their digits.",
                      to_string(right), slope)};
}

}  // namespace

SlopeCheck check_slope(const std::function<double(double)>& f, double x, double rounding,
                       double slope) {
  if (!std::isfinite(f(x))) {
    return {.verdict = Verdict::not_finite,
            .explanation = "Without a finite value there is no slope, whatever the rules give."};
  }
  SlopeCheck check{one_sided(differences(f, x, rounding, -1)),
                   one_sided(differences(f, x, rounding, 1))};
  std::tie(check.verdict, check.explanation) = judge(check.left, check.right, slope);
  return check;
}

std::string to_string(Verdict verdict) {
  constexpr std::array names{"agrees", "differs", "kink", "jump", "edge", "not finite", "unclear"};
  return names[static_cast<std::size_t>(verdict)];
}

std::string to_string(const OneSidedSlope& side) {
  if (side.outcome == Outcome::settled)
    return fmt::format("{:.6g}", std::abs(side.slope) <= 4 * side.error ? 0 : side.slope);
  if (side.outcome == Outcome::unsettled) return "unsettled";
  return side.outcome == Outcome::jumps ? "jumps" : "undefined";
}

}  // namespace reel::app
