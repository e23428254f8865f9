#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/scalar_math.hpp>
#include <reel/engine/kernels/special_loops.hpp>
#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/special.hpp>

namespace reel {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

// erf x is the integral of 2 exp(-t^2) / sqrt(pi) from 0 to x.
Tensor erf_slope(In x) { return 2 * inv_sqrtpi * exp(-square(x)); }

struct Erf {
  static constexpr std::string_view name = "erf";
  static constexpr auto kernel = kernels::erf;
  static Tensor slope(In x, In /*y*/) { return erf_slope(x); }
};

struct Erfc {
  static constexpr std::string_view name = "erfc";
  static constexpr auto kernel = kernels::erfc;
  static Tensor slope(In x, In /*y*/) { return -erf_slope(x); }
};

// An inverse function has the reciprocal slope.
struct Erfinv {
  static constexpr std::string_view name = "erfinv";
  static constexpr auto kernel = kernels::erfinv;
  static Tensor slope(In /*x*/, In y) { return 1 / erf_slope(y); }
};

struct Erfcinv {
  static constexpr std::string_view name = "erfcinv";
  static constexpr auto kernel = kernels::erfcinv;
  static Tensor slope(In /*x*/, In y) { return -1 / erf_slope(y); }
};

struct Lgamma {
  static constexpr std::string_view name = "lgamma";
  static constexpr auto kernel = kernels::lgamma;
  static Tensor slope(In x, In /*y*/) { return digamma(x); }
};

struct Digamma {
  static constexpr std::string_view name = "digamma";
  static constexpr auto kernel = kernels::digamma;
  static Tensor slope(In x, In /*y*/) { return polygamma(1, x); }
};

// Each order is the derivative of the one before. The order itself has no gradient.
struct Polygamma {
  static constexpr std::string_view name = "polygamma";
  static double value(double order, double x) {
    return kernels::polygamma(static_cast<int>(order), x);
  }
  static Tensor left(In /*g*/, In /*order*/, In /*x*/, In /*y*/) { return {}; }
  static Tensor right(In g, In order, In x, In /*y*/) {
    return g * elementwise<Polygamma>(order + 1, x);
  }
};

}  // namespace

Tensor erf(const Tensor& x) { return elementwise<Erf>(x); }
Tensor erfc(const Tensor& x) { return elementwise<Erfc>(x); }
Tensor erfinv(const Tensor& x) { return elementwise<Erfinv>(x); }

// Both go through erfc, which keeps its digits in the lower tail.
Tensor normal_cdf(const Tensor& x) { return 0.5 * erfc(x * (-1 / sqrt2)); }
Tensor normal_quantile(const Tensor& probability) {
  return -sqrt2 * elementwise<Erfcinv>(2 * probability);
}

Tensor lgamma(const Tensor& x) { return elementwise<Lgamma>(x); }
Tensor digamma(const Tensor& x) { return elementwise<Digamma>(x); }
Tensor polygamma(int order, const Tensor& x) {
  if (order < 0) fail("polygamma", "needs an order of 0 or more, got {}.", order);
  return order == 0 ? digamma(x) : elementwise<Polygamma>(order, x);
}

}  // namespace reel
