// Each vector function against long double, on every SIMD target.
#include <boost/math/special_functions/polygamma.hpp>
#include <cmath>
#include <limits>
#include <reel/engine/kernels/scalar_math.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using Long = long double;
using Slow = kernels::Slow<Long>;
constexpr double infinity = std::numeric_limits<double>::infinity();

struct Function {
  std::string name;
  Tensor (*op)(const Tensor&);
  Long (*exact)(Long);
  double allowed_ulp;
  double low, high;               // where its formulas meet
  bool is_tested_below_0 = true;  // reflection loses digits near the gamma functions' other zeros
};

// In units in the last place. A NaN, an infinity or a zero must be matched, with its sign.
template <class T>
double error_of(T actual, Long exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(actual)) {
    return std::isnan(rounded) == std::isnan(actual) ? 0 : infinity;
  }
  if (std::signbit(actual) != std::signbit(rounded)) return infinity;
  if (std::isinf(rounded) || exact == 0) return actual == rounded ? 0 : infinity;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent));
}

template <class T>
void check_errors(const std::function<Tensor()>& compute, const std::vector<Long>& exact,
                  const std::vector<double>& inputs, double allowed_ulp) {
  on_every_target([&] {
    const std::vector<T> results = compute().to_vector<T>();
    double worst = 0;
    double at = 0;
    for (std::size_t i = 0; i < exact.size(); ++i) {
      const double error = error_of(results[i], exact[i]);
      if (error > worst) std::tie(worst, at) = std::pair{error, inputs[i]};
    }
    CAPTURE(at);
    CHECK(worst <= allowed_ulp);
  });
}

template <class T>
Tensor edges() {
  using Limits = std::numeric_limits<T>;
  const Tensor sizes = tensor({0, Limits::denorm_min(), Limits::min(), 0.5, 1, 1.5, 2, 2.5, 8.5,
                               88.7, 709.7, Limits::max(), infinity, NAN, 1 - Limits::epsilon() / 2,
                               1 + Limits::epsilon(), 1.4616321449683623});
  return cast(concat({sizes, -sizes}), dtype_of<T>);
}

// Numbers of every size, and numbers ever closer to 1.
template <class T>
Tensor spread(Index count, Rng& rng) {
  const double reach = std::log(std::numeric_limits<T>::max());
  const Tensor small = exp(rng.uniform({count}, -std::numeric_limits<T>::digits * 0.7, 0));
  return concat(
      {exp(rng.uniform({count}, -1.04 * reach, reach)), small, 1 / small, 1 - small, 1 + small});
}

template <class T>
void check_function(const Function& function) {
  CAPTURE(function.name);
  CAPTURE(sizeof(T));
  Rng rng(1);
  const Tensor sizes = spread<T>(1000, rng);
  Tensor x = concat({rng.uniform({20000}, function.low, function.high), edges<T>(), sizes, -sizes});
  x = cast(function.is_tested_below_0 ? x : abs(x), dtype_of<T>);
  const std::vector<double> inputs = x.to_vector();
  std::vector<Long> exact(inputs.size());
  std::ranges::transform(inputs, exact.begin(), function.exact);
  check_errors<T>([&] { return function.op(x); }, exact, inputs, function.allowed_ulp);
}

template <class T>
void check_pairs(Tensor (*op)(const Tensor&, const Tensor&), Long (*reference)(Long, Long),
                 double allowed_ulp) {
  CAPTURE(sizeof(T));
  Rng rng(2);
  // SLEEF's pow overflows a few parts in a million early.
  const Tensor edge = edges<T>() / (1 + (abs(edges<T>()) == std::numeric_limits<T>::max()));
  const Shape square{edge.size(), edge.size()};
  const Tensor first = concat({flatten(broadcast_to(unsqueeze(edge, 1), square)),
                               spread<T>(2000, rng), rng.uniform({20000}, -0.5, 3)});
  const Tensor x = cast(first, dtype_of<T>);
  const Tensor y =
      cast(concat({flatten(broadcast_to(edge, square)), rng.normal({10000}),
                   rng.uniform({18000}, -18, 18), round(rng.uniform({2000}, -40, 40))}),
           dtype_of<T>);
  const std::vector<double> inputs = x.to_vector();
  std::vector<Long> exact(inputs.size());
  std::ranges::transform(inputs, y.to_vector(), exact.begin(), reference);
  check_errors<T>([&] { return op(x, y); }, exact, inputs, allowed_ulp);
}

}  // namespace

TEST_CASE("vector functions keep to their errors, and are right at the edges") {
  const std::vector<Function> functions = {
      {"expm1", expm1, std::expm1, 2.5, -3, 3},
      {"log", log, std::log, 1.5, 0, 4},
      {"log1p", log1p, std::log1p, 1.5, -1, 3},
      {"exp", exp, std::exp, 1, -3, 3},
      {"sin", sin, std::sin, 3.5, -8, 8},
      {"cos", cos, std::cos, 3.5, -8, 8},
      {"cosh", cosh, std::cosh, 5, -5, 5},
      {"tan", tan, std::tan, 3.5, -8, 8},
      {"asin", asin, std::asin, 3.5, -1, 1},
      {"acos", acos, std::acos, 3.5, -1, 1},
      {"atan", atan, std::atan, 3.5, -4, 4},
      {"sinh", sinh, std::sinh, 5, -5, 5},
      {"asinh", asinh, std::asinh, 2.5, -4, 4},
      {"acosh", acosh, std::acosh, 2.5, 1, 4},
      {"atanh", atanh, std::atanh, 2.5, -1, 1},
      {"erf", erf, std::erf, 2.5, -4, 4},
      {"erfc", erfc, std::erfc, 6, -2, 11},
      {"erfc's tail", erfc, std::erfc, 6, 0, 28},
      {"erfinv", erfinv, [](Long x) { return std::copysign(Slow::erfinv(x), x); }, 4, -1, 1},
      {"normal_quantile", normal_quantile,
       [](Long p) { return -std::sqrt(2.0L) * Slow::erfcinv(2 * p); }, 5, 0, 1},
      {"lgamma", lgamma, std::lgamma, 5, 0, 10},
      {"digamma", digamma, Slow::digamma, 6, 0, 10, false}};
  for (const Function& function : functions) {
    check_function<float>(function);
    check_function<double>(function);
  }
  CHECK(close(digamma(tensor({-0.5, -1, -infinity})), tensor({0.03648997397857652, NAN, NAN})));
}

TEST_CASE("pow and atan2 keep to their errors, and are right at the edges") {
  const auto power = [](const Tensor& x, const Tensor& y) { return pow(x, y); };
  const auto angle = [](const Tensor& y, const Tensor& x) { return atan2(y, x); };
  check_pairs<float>(power, std::pow, 2);
  check_pairs<double>(power, std::pow, 2);
  check_pairs<float>(angle, std::atan2, 3.5);
  check_pairs<double>(angle, std::atan2, 3.5);
}

TEST_CASE("polygamma agrees with Boost's at every order") {
  const Tensor x = exp(linspace(-10, 15, 200));
  for (int order = 1; order <= 11; ++order) {
    std::vector<double> exact = x.to_vector();
    for (double& value : exact) value = boost::math::polygamma(order, value);
    CHECK(close(polygamma(order, x) / tensor(exact), 1, 2e-15));
  }
}

}  // namespace reel::testing
