#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/prob/distributions/terms.hpp>

namespace reel::prob {
namespace {

struct OnlyInside {
  static constexpr std::string_view name = "only_inside";
  static double value(double margin, double log_density) {
    return margin < 0 ? -HUGE_VAL : log_density;
  }
  static Tensor left(In /*g*/, In /*margin*/, In /*log_density*/, In /*y*/) { return {}; }
  static Tensor right(In g, In /*margin*/, In /*log_density*/, In /*y*/) { return g; }
};

struct IfPositive {
  static constexpr std::string_view name = "if_positive";
  static double value(double x) { return x > 0 ? x : std::nan(""); }
  static Tensor slope(In x, In /*y*/) { return scalar(1, x.dtype()); }
};

// The probability, or 1 if both it and the count are 0.
struct Harmless {
  static constexpr std::string_view name = "harmless";
  static double value(double count, double probability) {
    return count == 0 && probability == 0 ? 1 : probability;
  }
  static Tensor left(In /*g*/, In /*count*/, In /*probability*/, In /*y*/) { return {}; }
  static Tensor right(In g, In /*count*/, In /*probability*/, In /*y*/) { return g; }
};

}  // namespace

Tensor only_inside(const Tensor& margin, const Tensor& log_density) {
  return elementwise<OnlyInside>(margin, log_density);
}

Tensor if_positive(const Tensor& x) { return elementwise<IfPositive>(x); }

Tensor times_log(const Tensor& count, const Tensor& probability) {
  return count * log(elementwise<Harmless>(count, probability));
}

Tensor whole(const Tensor& x) { return is_floating(x.dtype()) ? where(x > floor(x), -1, x) : x; }

// In the difference of two of Stirling's series, the large terms cancel on paper.
Tensor log_rising_factorial(const Tensor& x, const Tensor& k) {
  const auto remainder = [](const Tensor& z) { return (1.0 / 12 - square(1 / z) / 360) / z; };
  const Tensor stirling =
      (x - 0.5) * log1p(k / x) + k * (log(x + k) - 1) + (remainder(x + k) - remainder(x));
  return where(x > 100, stirling, lgamma(x + k) - lgamma(if_positive(x)));
}

Tensor log_beta(const Tensor& a, const Tensor& b) {
  return lgamma(if_positive(a)) + lgamma(if_positive(b)) - lgamma(a + b);
}

}  // namespace reel::prob
