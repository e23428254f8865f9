#include <cmath>
#include <reel/engine/kernels/special_loops.hpp>
#include <reel/engine/ops/comparison.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/floats.hpp>

namespace reel {
namespace {

// y = sqrt x, so dy = dx / (2 y).
struct Sqrt {
  static constexpr std::string_view name = "sqrt";
  static constexpr auto kernel = kernels::sqrt;
  static Tensor slope(In /*x*/, In y) { return 0.5 / y; }
};

// y = exp x, so dy = y dx.
struct Exp {
  static constexpr std::string_view name = "exp";
  static constexpr auto kernel = kernels::exp;
  static Tensor slope(In /*x*/, In y) { return y; }
};

// y + 1 would lose the slope's digits far below 0.
struct Expm1 {
  static constexpr std::string_view name = "expm1";
  static constexpr auto kernel = kernels::expm1;
  static Tensor slope(In x, In /*y*/) { return exp(x); }
};

struct Log {
  static constexpr std::string_view name = "log";
  static constexpr auto kernel = kernels::log;
  static Tensor slope(In x, In /*y*/) { return 1 / x; }
};

struct Log1p {
  static constexpr std::string_view name = "log1p";
  static constexpr auto kernel = kernels::log1p;
  static Tensor slope(In x, In /*y*/) { return 1 / (1 + x); }
};

// y = 1 / (1 + exp(-x)), so dy = y (1 - y) dx.
struct Sigmoid {
  static constexpr std::string_view name = "sigmoid";
  static constexpr auto kernel = kernels::sigmoid;
  static Tensor slope(In /*x*/, In y) { return y * (1 - y); }
};

// One op, because log(1 + exp x) overflows and max(x, 0) + ... has no curvature at 0.
struct Softplus {
  static constexpr std::string_view name = "softplus";
  static constexpr auto kernel = kernels::softplus;
  static Tensor slope(In x, In /*y*/) { return sigmoid(x); }
};

struct Sin {
  static constexpr std::string_view name = "sin";
  static constexpr auto kernel = kernels::sin;
  static Tensor slope(In x, In /*y*/) { return cos(x); }
};

struct Cos {
  static constexpr std::string_view name = "cos";
  static constexpr auto kernel = kernels::cos;
  static Tensor slope(In x, In /*y*/) { return -sin(x); }
};

struct Tan {
  static constexpr std::string_view name = "tan";
  static constexpr auto kernel = kernels::tan;
  static Tensor slope(In /*x*/, In y) { return 1 + square(y); }
};

struct Asin {
  static constexpr std::string_view name = "asin";
  static constexpr auto kernel = kernels::asin;
  static Tensor slope(In x, In /*y*/) { return 1 / sqrt((1 - x) * (1 + x)); }
};

struct Acos {
  static constexpr std::string_view name = "acos";
  static constexpr auto kernel = kernels::acos;
  static Tensor slope(In x, In /*y*/) { return -1 / sqrt((1 - x) * (1 + x)); }
};

struct Atan {
  static constexpr std::string_view name = "atan";
  static constexpr auto kernel = kernels::atan;
  static Tensor slope(In x, In /*y*/) { return 1 / (1 + square(x)); }
};

// y = tanh x, so dy = (1 - y^2) dx. Using y saves a second exponential.
struct Tanh {
  static constexpr std::string_view name = "tanh";
  static constexpr auto kernel = kernels::tanh;
  static Tensor slope(In /*x*/, In y) { return 1 - square(y); }
};

struct Sinh {
  static constexpr std::string_view name = "sinh";
  static constexpr auto kernel = kernels::sinh;
  static Tensor slope(In x, In /*y*/) { return cosh(x); }
};

struct Cosh {
  static constexpr std::string_view name = "cosh";
  static constexpr auto kernel = kernels::cosh;
  static Tensor slope(In x, In /*y*/) { return sinh(x); }
};

// x = sinh y, so dx = cosh y dy.
struct Asinh {
  static constexpr std::string_view name = "asinh";
  static constexpr auto kernel = kernels::asinh;
  static Tensor slope(In /*x*/, In y) { return 1 / cosh(y); }
};

// x = cosh y, so dx = sinh y dy.
struct Acosh {
  static constexpr std::string_view name = "acosh";
  static constexpr auto kernel = kernels::acosh;
  static Tensor slope(In /*x*/, In y) { return 1 / sinh(y); }
};

struct Atanh {
  static constexpr std::string_view name = "atanh";
  static constexpr auto kernel = kernels::atanh;
  static Tensor slope(In x, In /*y*/) { return 1 / ((1 - x) * (1 + x)); }
};

// y = a^b, so dy = b a^(b - 1) da + y log(a) db. At a = 0 each has a product 0 * infinity whose
// limit is 0: a^0 is flat in a, and 0^b is flat in b. Adding 1 there gives that limit.
struct Pow {
  static constexpr std::string_view name = "pow";
  static constexpr auto kernel = kernels::pow;
  static Tensor left(In g, In a, In b, In /*y*/) {
    return g * (b * pow(a, b - 1 + ((a == 0) & (b == 0))));
  }
  static Tensor right(In g, In a, In /*b*/, In y) { return g * (y * log(a + (a == 0))); }
};

// y is the angle of the point (b, a), so dy = (b da - a db) / (a^2 + b^2).
struct Atan2 {
  static constexpr std::string_view name = "atan2";
  static constexpr auto kernel = kernels::atan2;
  static Tensor left(In g, In a, In b, In /*y*/) { return g * b / (square(a) + square(b)); }
  static Tensor right(In g, In a, In b, In /*y*/) { return -g * a / (square(a) + square(b)); }
};

}  // namespace

Tensor sqrt(const Tensor& x) { return elementwise<Sqrt>(x); }
Tensor exp(const Tensor& x) { return elementwise<Exp>(x); }
Tensor expm1(const Tensor& x) { return elementwise<Expm1>(x); }
Tensor log(const Tensor& x) { return elementwise<Log>(x); }
Tensor log1p(const Tensor& x) { return elementwise<Log1p>(x); }
Tensor sigmoid(const Tensor& x) { return elementwise<Sigmoid>(x); }
Tensor softplus(const Tensor& x) { return elementwise<Softplus>(x); }
Tensor sin(const Tensor& x) { return elementwise<Sin>(x); }
Tensor cos(const Tensor& x) { return elementwise<Cos>(x); }
Tensor tan(const Tensor& x) { return elementwise<Tan>(x); }
Tensor asin(const Tensor& x) { return elementwise<Asin>(x); }
Tensor acos(const Tensor& x) { return elementwise<Acos>(x); }
Tensor atan(const Tensor& x) { return elementwise<Atan>(x); }
Tensor tanh(const Tensor& x) { return elementwise<Tanh>(x); }
Tensor sinh(const Tensor& x) { return elementwise<Sinh>(x); }
Tensor cosh(const Tensor& x) { return elementwise<Cosh>(x); }
Tensor asinh(const Tensor& x) { return elementwise<Asinh>(x); }
Tensor acosh(const Tensor& x) { return elementwise<Acosh>(x); }
Tensor atanh(const Tensor& x) { return elementwise<Atanh>(x); }
Tensor atan2(const Operand& y, const Operand& x) { return elementwise<Atan2>(y, x); }
Tensor pow(const Operand& base, const Tensor& exponent) { return elementwise<Pow>(base, exponent); }

// A few products or a square root are many times faster than the general power.
Tensor pow(const Tensor& base, double exponent) {
  Tensor x = as_floats(base);
  if (exponent == 0) return ones_like(x);
  if (exponent == 0.5) return sqrt(x);
  if (exponent == 1) return x;
  if (exponent != std::round(exponent) || std::abs(exponent) > 8) {
    return elementwise<Pow>(x, exponent);
  }
  if (exponent < 0) return 1 / pow(x, -exponent);
  return std::fmod(exponent, 2) == 0 ? square(pow(x, exponent / 2)) : x * pow(x, exponent - 1);
}

}  // namespace reel
