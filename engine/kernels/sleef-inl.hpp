// SLEEF's functions on Highway's vectors. sleef.h hides its wide functions unless the whole file is
// compiled for AVX, so they are declared here, once per target.
#if defined(REEL_SLEEF_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_SLEEF_INL
#undef REEL_SLEEF_INL
#else
#define REEL_SLEEF_INL
#endif

#include <cmath>
#include <reel/engine/kernels/simd-inl.hpp>

// SLEEF's names spell out the type, the lanes, the accuracy in tenths of an ULP, and the target.
#undef REEL_SLEEF_FLOAT
#undef REEL_SLEEF_DOUBLE
#if HWY_COMPILER_CLANG && HWY_TARGET <= HWY_AVX2
// Unless the whole file is compiled for AVX, clang passes a wide vector on the stack, while SLEEF
// looks for it in a register. They agree on 128 bits, so a vector goes in pieces of that size.
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f4_##ulp##avx2128
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d2_##ulp##avx2128
#elif HWY_TARGET == HWY_AVX3
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f16_##ulp##avx512f
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d8_##ulp##avx512f
#elif HWY_TARGET == HWY_AVX2
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f8_##ulp##avx2
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d4_##ulp##avx2
#elif HWY_TARGET == HWY_SSE4
#define REEL_SLEEF_FLOAT(name, ulp) Sleef_##name##f4_##ulp##sse4
#define REEL_SLEEF_DOUBLE(name, ulp) Sleef_##name##d2_##ulp##sse4
#elif HWY_TARGET != HWY_SCALAR
#error "SLEEF's names for this target are not listed; disable it in engine/CMakeLists.txt"
#endif

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE::sleef {

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#undef REEL_SLEEF_UNARY_OF
#undef REEL_SLEEF_BINARY_OF
#if HWY_TARGET == HWY_SCALAR  // with one lane, the C library is several times faster
#define REEL_SLEEF_UNARY_OF(T, symbol, name) \
  HWY_INLINE HWY_MAYBE_UNUSED Vector<T> name(Vector<T> x) { return splat(std::name(x.raw)); }
#define REEL_SLEEF_BINARY_OF(T, symbol, name)                            \
  HWY_INLINE HWY_MAYBE_UNUSED Vector<T> name(Vector<T> a, Vector<T> b) { \
    return splat(std::name(a.raw, b.raw));                               \
  }
#else
template <class T>
using Piece = hn::CappedTag<T, HWY_COMPILER_CLANG ? 16 / sizeof(T) : lanes<T>>;
template <class T>
using Raw = decltype(hn::Vec<Piece<T>>::raw);

template <auto Function, class V, class... More>
HWY_INLINE V in_pieces(V x, More... more) {
  if constexpr (!HWY_COMPILER_CLANG || sizeof(V) == 16) {
    return V{Function(x.raw, more.raw...)};
  } else {
    const hn::DFromV<V> whole;
    const hn::Half<hn::DFromV<V>> half;
    return hn::Combine(whole,
                       in_pieces<Function>(hn::UpperHalf(half, x), hn::UpperHalf(half, more)...),
                       in_pieces<Function>(hn::LowerHalf(half, x), hn::LowerHalf(half, more)...));
  }
}

#define REEL_SLEEF_UNARY_OF(T, symbol, name) \
  extern "C" Raw<T> symbol(Raw<T>);          \
  HWY_INLINE HWY_MAYBE_UNUSED Vector<T> name(Vector<T> x) { return in_pieces<symbol>(x); }
#define REEL_SLEEF_BINARY_OF(T, symbol, name)                            \
  extern "C" Raw<T> symbol(Raw<T>, Raw<T>);                              \
  HWY_INLINE HWY_MAYBE_UNUSED Vector<T> name(Vector<T> a, Vector<T> b) { \
    return in_pieces<symbol>(a, b);                                      \
  }
#endif
// NOLINTEND(bugprone-macro-parentheses)
#define REEL_SLEEF(ARITY, name, float_ulp, double_ulp)                    \
  REEL_SLEEF_##ARITY##_OF(float, REEL_SLEEF_FLOAT(name, float_ulp), name) \
      REEL_SLEEF_##ARITY##_OF(double, REEL_SLEEF_DOUBLE(name, double_ulp), name)

REEL_SLEEF(UNARY, exp, u10, u10)
REEL_SLEEF(UNARY, log, u10, u10)
REEL_SLEEF(UNARY, sin, u35, u10)
REEL_SLEEF(UNARY, cos, u35, u10)
REEL_SLEEF(UNARY, tan, u35, u35)
REEL_SLEEF(UNARY, asin, u35, u35)
REEL_SLEEF(UNARY, acos, u35, u35)
REEL_SLEEF(UNARY, atan, u35, u35)
REEL_SLEEF(BINARY, pow, u10, u10)
REEL_SLEEF(BINARY, atan2, u35, u35)

}  // namespace reel::kernels::HWY_NAMESPACE::sleef
HWY_AFTER_NAMESPACE();

#endif
