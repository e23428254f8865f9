#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/comparison.hpp>

namespace reel {
namespace {

// y = a / b, so dy = da / b - (y / b) db.
struct Divide {
  static constexpr std::string_view name = "divide";
  static constexpr auto kernel = kernels::divide;
  static Tensor left(In g, In /*a*/, In b, In /*y*/) { return g / b; }
  static Tensor right(In g, In /*a*/, In b, In y) { return -(g / b * y); }
};

struct Abs {
  static constexpr std::string_view name = "abs";
  static constexpr auto kernel = kernels::abs;
  static constexpr bool integers = true;
  static Tensor slope(In x, In /*y*/) { return sign(x); }
};

// The slope is read from y, so that x need not be kept.
struct Relu {
  static constexpr std::string_view name = "relu";
  static constexpr auto kernel = kernels::relu;
  static constexpr bool integers = true;
  static Tensor slope(In /*x*/, In y) { return step(y); }
};

// 1 where a > b, 0 where a < b, and 1/2 at a tie.
Tensor lead(In a, In b) { return cast(a > b, a.dtype()) + 0.5 * cast(a == b, a.dtype()); }

struct Maximum {
  static constexpr std::string_view name = "maximum";
  static constexpr auto kernel = kernels::maximum;
  static constexpr bool integers = true;
  static Tensor left(In g, In a, In b, In /*y*/) { return g * lead(a, b); }
  static Tensor right(In g, In a, In b, In /*y*/) { return g * lead(b, a); }
};

struct Minimum {
  static constexpr std::string_view name = "minimum";
  static constexpr auto kernel = kernels::minimum;
  static constexpr bool integers = true;
  static Tensor left(In g, In a, In b, In /*y*/) { return g * lead(b, a); }
  static Tensor right(In g, In a, In b, In /*y*/) { return g * lead(a, b); }
};

struct Sign {
  static constexpr std::string_view name = "sign";
  static constexpr auto kernel = kernels::sign;
  static constexpr bool integers = true;
};

struct Step {
  static constexpr std::string_view name = "step";
  static constexpr auto kernel = kernels::step;
};

struct Floor {
  static constexpr std::string_view name = "floor";
  static constexpr auto kernel = kernels::floor;
};

struct Ceil {
  static constexpr std::string_view name = "ceil";
  static constexpr auto kernel = kernels::ceil;
};

struct Round {
  static constexpr std::string_view name = "round";
  static constexpr auto kernel = kernels::round;
};

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) { return elementwise<Add>(a, b); }
Tensor operator-(const Operand& a, const Operand& b) { return elementwise<Subtract>(a, b); }
Tensor operator*(const Operand& a, const Operand& b) { return elementwise<Multiply>(a, b); }
Tensor operator/(const Operand& a, const Operand& b) { return elementwise<Divide>(a, b); }
Tensor operator-(const Tensor& x) { return elementwise<Negate>(x); }
Tensor square(const Tensor& x) { return elementwise<Square>(x); }

Tensor abs(const Tensor& x) { return elementwise<Abs>(x); }
Tensor relu(const Tensor& x) { return elementwise<Relu>(x); }
Tensor maximum(const Operand& a, const Operand& b) { return elementwise<Maximum>(a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return elementwise<Minimum>(a, b); }
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high) {
  return minimum(maximum(x, low), high);
}

Tensor sign(const Tensor& x) { return elementwise<Sign>(x); }
Tensor step(const Tensor& x) { return elementwise<Step>(x); }
Tensor floor(const Tensor& x) { return elementwise<Floor>(x); }
Tensor ceil(const Tensor& x) { return elementwise<Ceil>(x); }
Tensor round(const Tensor& x) { return elementwise<Round>(x); }

}  // namespace reel
