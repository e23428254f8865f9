// The ops that polynomials are made of. They are in a header because `compile` merges them.
// In each rule g is the gradient of y.
#pragma once

#include <reel/engine/ops/elementwise.hpp>

namespace reel {

// y = a + b, so dy = da + db.
struct Add {
  static constexpr std::string_view name = "add";
  static constexpr auto kernel = kernels::add;
  static constexpr bool integers = true;
  static Tensor left(In g, In /*a*/, In /*b*/, In /*y*/) { return g; }
  static Tensor right(In g, In /*a*/, In /*b*/, In /*y*/) { return g; }
};

// y = a - b, so dy = da - db.
struct Subtract {
  static constexpr std::string_view name = "subtract";
  static constexpr auto kernel = kernels::subtract;
  static constexpr bool integers = true;
  static Tensor left(In g, In /*a*/, In /*b*/, In /*y*/) { return g; }
  static Tensor right(In g, In /*a*/, In /*b*/, In /*y*/) { return -g; }
};

// y = a b, so dy = b da + a db.
struct Multiply {
  static constexpr std::string_view name = "multiply";
  static constexpr auto kernel = kernels::multiply;
  static constexpr bool integers = true;
  static Tensor left(In g, In /*a*/, In b, In /*y*/) { return g * b; }
  static Tensor right(In g, In a, In /*b*/, In /*y*/) { return g * a; }
};

// y = -x, so dy = -dx.
struct Negate {
  static constexpr std::string_view name = "negate";
  static constexpr auto kernel = kernels::negate;
  static constexpr bool integers = true;
  static double slope(In /*x*/, In /*y*/) { return -1; }
};

// y = x^2, so dy = 2 x dx: one product, where the rule for x * x needs two.
struct Square {
  static constexpr std::string_view name = "square";
  static constexpr auto kernel = kernels::square;
  static constexpr bool integers = true;
  static Tensor slope(In x, In /*y*/) { return 2 * x; }
};

}  // namespace reel
