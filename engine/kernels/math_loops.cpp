// The loops of the elementary and special functions. docs/ops.md lists the error of each.
#include <reel/engine/kernels/special_loops.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/math_loops.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/special-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

template <class Function, class T, int Arity>
void loop(Index count, void* output, const void* const* inputs) {
  const T* a = static_cast<const T*>(inputs[0]);
  const T* b = static_cast<const T*>(inputs[Arity - 1]);
  T* result = static_cast<T*>(output);
  Index i = 0;
  for (; i + lanes<T> <= count; i += lanes<T>) {
    store(Function::template of<T>(load(a + i), load(b + i)), result + i);
  }
  if (const Index rest = count - i; rest > 0) {
    // Spare lanes repeat a number, since a 0 would send some functions on their slow way. A
    // single number avoids masked loads and stores, which wait for their neighbours to finish.
    const auto last = [&](const T* x) HWY_ATTR {
      if (rest == 1) return splat(x[i]);
      return hn::IfThenElse(hn::FirstN(Tag<T>(), rest), load_first(x + i, rest), splat(x[i]));
    };
    const Vector<T> values = Function::template of<T>(last(a), last(b));
    if (rest == 1) {
      result[i] = hn::GetLane(values);
    } else {
      store_first(values, result + i, rest);
    }
  }
}

}  // namespace

#define REEL_MATH(name, arity, formula)                                              \
  struct name##_function {                                                           \
    template <class T>                                                               \
    static HWY_INLINE Vector<T> of(Vector<T> x, [[maybe_unused]] Vector<T> second) { \
      return formula;                                                                \
    }                                                                                \
  };                                                                                 \
  Loop name##_loop(DType dtype) {                                                    \
    return dtype == DType::float32 ? loop<name##_function, float, arity>             \
                                   : loop<name##_function, double, arity>;           \
  }

REEL_MATH(exp, 1, sleef::exp(x))
REEL_MATH(expm1, 1, expm1_of<T>(x))
REEL_MATH(log, 1, log_of<T>(x))
REEL_MATH(log1p, 1, log1p_of<T>(x))
REEL_MATH(sin, 1, sleef::sin(x))
REEL_MATH(cos, 1, sleef::cos(x))
REEL_MATH(tan, 1, sleef::tan(x))
REEL_MATH(asin, 1, sleef::asin(x))
REEL_MATH(acos, 1, sleef::acos(x))
REEL_MATH(atan, 1, sleef::atan(x))
REEL_MATH(sinh, 1, sinh_of<T>(x))
REEL_MATH(cosh, 1, cosh_of<T>(x))
REEL_MATH(asinh, 1, asinh_of<T>(x))
REEL_MATH(acosh, 1, acosh_of<T>(x))
REEL_MATH(atanh, 1, atanh_of<T>(x))
REEL_MATH(erf, 1, erf_of<T>(x))
REEL_MATH(erfc, 1, erfc_of<T>(x))
REEL_MATH(erfinv, 1, erfinv_of<T>(x))
REEL_MATH(erfcinv, 1, erfcinv_of<T>(x))
REEL_MATH(lgamma, 1, lgamma_of<T>(x))
REEL_MATH(digamma, 1, digamma_of<T>(x))
REEL_MATH(pow, 2, pow_of<T>(x, second))
REEL_MATH(atan2, 2, sleef::atan2(x, second))
REEL_MATH(tanh, 1, tanh_of<T>(x))
REEL_MATH(sigmoid, 1, sigmoid_of<T>(x))
REEL_MATH(softplus, 1, softplus_of<T>(x))

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

REEL_FOR_EACH_MATH_LOOP(REEL_DISPATCH_LOOP)
REEL_FOR_EACH_SPECIAL_LOOP(REEL_DISPATCH_LOOP)

}  // namespace reel::kernels
#endif
