#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/special.hpp>

namespace reel {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>;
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
  static double value(double x) { return std::isnan(x) ? x : boost::math::erf_inv(x, Quiet{}); }
  static Tensor slope(In /*x*/, In y) { return 1 / erf_slope(y); }
};

struct Erfcinv {
  static constexpr std::string_view name = "erfcinv";
  static double value(double x) { return std::isnan(x) ? x : boost::math::erfc_inv(x, Quiet{}); }
  static Tensor slope(In /*x*/, In y) { return -1 / erf_slope(y); }
};

struct Lgamma {
  static constexpr std::string_view name = "lgamma";
  static constexpr auto kernel = kernels::lgamma;
  static Tensor slope(In x, In /*y*/) { return digamma(x); }
};

// Each order is the derivative of the one before. The order itself has no gradient.
struct Polygamma {
  static constexpr std::string_view name = "polygamma";
  static double value(double order, double x) {
    if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0) : std::nan("");
    return order == 0 ? boost::math::digamma(x, Quiet{})
                      : boost::math::polygamma(static_cast<int>(order), x, Quiet{});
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
Tensor digamma(const Tensor& x) { return polygamma(0, x); }
Tensor polygamma(int order, const Tensor& x) {
  if (order < 0) fail("polygamma", "needs an order of 0 or more, got {}.", order);
  return elementwise<Polygamma>(order, x);
}

}  // namespace reel
