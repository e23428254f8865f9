// The vector loops of the element-wise ops. Each function here returns the loop for a dtype on
// the current SIMD target. Loops see only dense arrays of equal length, and the output may be one
// of the inputs; strips.hpp deals with strides, broadcasting and threads.
#pragma once

#include <reel/engine/shape.hpp>

namespace reel::kernels {

using Loop = void (*)(Index count, void* output, const void* const* inputs);

// clang-format off
#define REEL_FOR_EACH_ARITHMETIC_LOOP(LOOP)                                                     \
  LOOP(add) LOOP(subtract) LOOP(multiply) LOOP(divide) LOOP(negate) LOOP(square) LOOP(sqrt)     \
  LOOP(abs) LOOP(sign) LOOP(relu) LOOP(step) LOOP(maximum) LOOP(minimum) LOOP(floor) LOOP(ceil) \
  LOOP(round) LOOP(less) LOOP(less_equal) LOOP(equal) LOOP(not_equal) LOOP(logical_and)         \
  LOOP(logical_or) LOOP(where)

#define REEL_FOR_EACH_MATH_LOOP(LOOP)                                                           \
  LOOP(exp) LOOP(expm1) LOOP(log) LOOP(log1p) LOOP(pow) LOOP(sin) LOOP(cos) LOOP(tan)           \
  LOOP(asin) LOOP(acos) LOOP(atan) LOOP(atan2) LOOP(tanh) LOOP(erf) LOOP(erfc) LOOP(lgamma)     \
  LOOP(sigmoid) LOOP(softplus) LOOP(sinh) LOOP(cosh) LOOP(atanh)
// clang-format on

#define REEL_DECLARE_LOOP(name) Loop name(DType dtype);
REEL_FOR_EACH_ARITHMETIC_LOOP(REEL_DECLARE_LOOP)
REEL_FOR_EACH_MATH_LOOP(REEL_DECLARE_LOOP)
#undef REEL_DECLARE_LOOP

// For the files that define them: picks name_loop of the current target.
#define REEL_DISPATCH_LOOP(name) \
  HWY_EXPORT(name##_loop);       \
  Loop name(DType dtype) { return HWY_DYNAMIC_DISPATCH(name##_loop)(dtype); }

Loop cast(DType from, DType to);

}  // namespace reel::kernels
