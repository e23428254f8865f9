#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <cmath>
#include <numbers>
#include <reel/engine/kernels/scalar_math.hpp>
#include <vector>

namespace reel::kernels {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>;

}  // namespace

template <class T>
T Slow<T>::erfinv(T x) {
  return std::isnan(x) ? x : boost::math::erf_inv(x, Quiet{});
}

template <class T>
T Slow<T>::erfcinv(T x) {
  return std::isnan(x) ? x : boost::math::erfc_inv(x, Quiet{});
}

template <class T>
T Slow<T>::lgamma(T x) {
  int sign = 0;
  return static_cast<T>(std::is_same_v<T, double> ? lgamma_r(static_cast<double>(x), &sign)
                                                  : lgammal_r(x, &sign));
}

template <class T>
T Slow<T>::digamma(T x) {
  if (!std::isfinite(x)) return x > 0 ? x : std::nan("");
  return boost::math::digamma(x, Quiet{});
}

template struct Slow<double>;
template struct Slow<long double>;

// It is +-order! times the sum of 1 / (x + k)^(order + 1). The first terms are added one by one,
// and the rest by Euler and Maclaurin's formula. Boost's general way is far slower.
double polygamma(int order, double x) {
  if (!std::isfinite(x)) return x > 0 ? 0 : std::nan("");
  if (order < 2 || order > 10 || x <= 0) return boost::math::polygamma(order, x, Quiet{});
  const auto power = [](double base, int exponent) {
    double product = base;
    while (--exponent > 0) product *= base;
    return product;
  };
  double total = 0;
  double at = x;
  for (int k = 1; at < 10 + 1.5 * order; at = x + k++) total += 1 / power(at, order + 1);
  double tail = 1.0 / order + 0.5 / at;
  double factor = (order + 1) / (2 * at * at);
  for (int k = 1; k <= 8; ++k) {
    tail += factor * boost::math::unchecked_bernoulli_b2n<double>(k);
    factor *= (order + 2 * k) * (order + 2 * k + 1) / ((2 * k + 1) * (2 * k + 2) * at * at);
  }
  total += tail * power(1 / at, order);
  return (order % 2 == 0 ? -total : total) * boost::math::unchecked_factorial<double>(order);
}

// Newton's divided differences, multiplied out (Björck and Pereyra, 1970).
void interpolate(ExactFunction function, double low, double high, std::span<long double> terms) {
  const auto count = static_cast<int>(terms.size());
  std::vector<long double> points(count);
  for (int i = 0; i < count; ++i) {
    points[i] = (low + high + (high - low) * std::cos(std::numbers::pi * (i + 0.5) / count)) / 2;
    terms[i] = function(points[i]);
  }
  for (int k = 1; k < count; ++k) {
    for (int i = count - 1; i >= k; --i) {
      terms[i] = (terms[i] - terms[i - 1]) / (points[i] - points[i - k]);
    }
  }
  for (int k = count - 2; k >= 0; --k) {
    for (int i = k; i + 1 < count; ++i) terms[i] -= points[k] * terms[i + 1];
  }
}

}  // namespace reel::kernels
