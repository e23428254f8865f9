// SLEEF's functions on Highway's vectors. sleef.h hides its wide functions unless the whole file is
// compiled for AVX, so they are declared here, once per target.
#if defined(REEL_SLEEF_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_SLEEF_INL
#undef REEL_SLEEF_INL
#else
#define REEL_SLEEF_INL
#endif

#include <reel/engine/kernels/simd-inl.hpp>

// SLEEF's names spell out the type, the lanes, the accuracy in tenths of an ULP, and the target.
#undef REEL_SLEEF_FLOAT
#undef REEL_SLEEF_DOUBLE
#if HWY_TARGET == HWY_AVX3
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif HWY_TARGET == HWY_AVX2
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f8_##ulp##avx2
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d4_##ulp##avx2
#elif HWY_TARGET == HWY_SSE4
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f4_##ulp##sse4
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d2_##ulp##sse4
#elif HWY_TARGET == HWY_SCALAR
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f_##ulp
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##_##ulp
#else
#error "SLEEF's names for this target are not listed; disable it in engine/CMakeLists.txt"
#endif

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE::sleef {

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define REEL_SLEEF_UNARY_OF(T, symbol, name)                            \
  extern "C" decltype(Vector<T>::raw) symbol(decltype(Vector<T>::raw)); \
  HWY_INLINE HWY_MAYBE_UNUSED Vector<T> name(Vector<T> x) { return Vector<T>{symbol(x.raw)}; }
#define REEL_SLEEF_BINARY_OF(T, symbol, name)                                                     \
  extern "C" decltype(Vector<T>::raw) symbol(decltype(Vector<T>::raw), decltype(Vector<T>::raw)); \
  HWY_INLINE HWY_MAYBE_UNUSED Vector<T> name(Vector<T> a, Vector<T> b) {                          \
    return Vector<T>{symbol(a.raw, b.raw)};                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define REEL_SLEEF(ARITY, name, ulp)                                \
  REEL_SLEEF_##ARITY##_OF(float, REEL_SLEEF_FLOAT(name, ulp), name) \
      REEL_SLEEF_##ARITY##_OF(double, REEL_SLEEF_DOUBLE(name, ulp), name)

REEL_SLEEF(UNARY, exp, u10)
REEL_SLEEF(UNARY, expm1, u10)
REEL_SLEEF(UNARY, log, u10)
REEL_SLEEF(UNARY, log1p, u10)
REEL_SLEEF(UNARY, sin, u10)
REEL_SLEEF(UNARY, cos, u10)
REEL_SLEEF(UNARY, tan, u10)
REEL_SLEEF(UNARY, asin, u10)
REEL_SLEEF(UNARY, acos, u10)
REEL_SLEEF(UNARY, atan, u10)
REEL_SLEEF(UNARY, atanh, u10)
REEL_SLEEF(UNARY, erf, u10)
REEL_SLEEF(UNARY, erfc, u15)
REEL_SLEEF(UNARY, lgamma, u10)
REEL_SLEEF(BINARY, pow, u10)
REEL_SLEEF(BINARY, atan2, u10)

}  // namespace reel::kernels::HWY_NAMESPACE::sleef
HWY_AFTER_NAMESPACE();

#endif
