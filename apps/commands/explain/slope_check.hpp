// Checks one partial derivative against finite differences, taken on each side separately.
// A central difference would hide a kink: for abs(x) at 0 it gives 0, just as the tape does.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace reel::app {

struct OneSidedSlope {
  enum class Outcome : std::uint8_t { settled, unsettled, jumps, undefined };

  Outcome outcome = Outcome::undefined;
  double slope = 0;
  double error = 0;
};

struct SlopeCheck {
  enum class Verdict : std::uint8_t { agrees, differs, kink, jump, edge, not_finite, unclear };

  OneSidedSlope left, right;
  Verdict verdict = Verdict::unclear;
  std::string explanation;  // empty if they agree
};

// `rounding` bounds the rounding error in f(x), and `slope` is what the tape gave.
SlopeCheck check_slope(const std::function<double(double)>& f, double x, double rounding,
                       double slope);

std::string to_string(SlopeCheck::Verdict verdict);
std::string to_string(const OneSidedSlope& side);

}  // namespace reel::app
