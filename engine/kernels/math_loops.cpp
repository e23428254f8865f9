// Elementary functions on vectors: SLEEF's, which are within 1 ULP (erfc 1.5), and a few built
// here.
#include <numbers>
#include <reel/engine/kernels/loops.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/math_loops.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/series-inl.hpp>
#include <reel/engine/kernels/sleef-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// Networks spend much of their time in tanh, and this one is several times faster than SLEEF's,
// within 5 ULP. Write 2|x| = n log 2 + r with |r| <= (log 2) / 2, and exp(r) = (E + O) / (E - O),
// where E and O are the even and odd parts of a Pade approximant. Then with s = 2^-n,
//   tanh |x| = ((1 - s) E + (1 + s) O) / ((1 + s) E + (1 - s) O),
// which needs one division and does not cancel near 0.
template <class T>
HWY_INLINE Vector<T> tanh_of(Vector<T> x) {
  constexpr bool single = std::is_same_v<T, float>;
  constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  constexpr T shifter = single ? 0x1.8p23 : 0x1.8p52;  // adding it rounds to a whole number
  const hn::RebindToSigned<Tag<T>> bits;
  const Vector<T> one = splat(T{1});
  const Vector<T> size = hn::Abs(x);
  const Vector<T> saturated = splat(T{20});
  const Vector<T> clamped = hn::IfThenElse(hn::Gt(size, saturated), saturated, size);  // keeps NaN

  const Vector<T> shifted =
      hn::MulAdd(clamped, splat(2 * std::numbers::log2e_v<T>), splat(shifter));
  const Vector<T> n = hn::Sub(shifted, splat(shifter));
  const Vector<T> h = hn::NegMulAdd(n, splat(std::numbers::ln2_v<T> / 2), clamped);  // r / 2
  const Vector<T> s = hn::BitCast(
      Tag<T>(),
      hn::Sub(hn::BitCast(bits, one), hn::ShiftLeft<mantissa_bits>(hn::BitCast(bits, shifted))));

  const auto [even, odd] = pade_parts<T>(h);
  const Vector<T> below = hn::Sub(one, s);
  const Vector<T> above = hn::Add(one, s);
  const Vector<T> quotient = hn::Div(hn::MulAdd(below, even, hn::Mul(above, odd)),
                                     hn::MulAdd(above, even, hn::Mul(below, odd)));
  return hn::CopySignToAbs(quotient, x);
}

// exp x for x <= 0, inline because a call would make its caller reload all of its constants.
// With x = n log 2 + r, it is 2^n times the Taylor series of exp r.
template <class T>
HWY_INLINE Vector<T> exp_of_negative(Vector<T> x) {
  constexpr auto series = [] {
    std::array<T, std::is_same_v<T, float> ? 8 : 14> terms{1};
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<T>(k);
    return terms;
  }();
  const auto [r, raised_power] = reduce_negative<T>(x);
  return hn::Mul(hn::Mul(horner(r, series), raised_power), splat(T{0x1p-64}));
}

// With m = exp(|x| / 2) - 1, sinh(|x| / 2) = (m + m / (m + 1)) / 2, which does not cancel near 0.
// Going through the half angle overflows only when the result does.
template <class T>
HWY_INLINE Vector<T> sinh_of(Vector<T> x) {
  const Vector<T> m = sleef::expm1(hn::Mul(hn::Abs(x), splat(T{0.5})));
  const Vector<T> inverse = hn::Div(splat(T{1}), hn::Add(m, splat(T{1})));
  const Vector<T> half_sinh = hn::Mul(hn::Mul(m, splat(T{0.5})), hn::Add(splat(T{1}), inverse));
  return hn::CopySignToAbs(hn::Mul(half_sinh, hn::Add(hn::Add(m, splat(T{1})), inverse)), x);
}

template <class T>
HWY_INLINE Vector<T> cosh_of(Vector<T> x) {
  const Vector<T> root = sleef::exp(hn::Mul(hn::Abs(x), splat(T{0.5})));
  const Vector<T> half = hn::Mul(hn::Mul(root, splat(T{0.5})), root);
  return hn::Add(half, hn::Div(splat(T{0.25}), half));
}

// With e = exp(-|x|), which cannot overflow: 1 / (1 + e) for x >= 0, and e / (1 + e) below.
template <class T>
HWY_INLINE Vector<T> sigmoid_of(Vector<T> x) {
  const Vector<T> e = exp_of_negative<T>(hn::Neg(hn::Abs(x)));
  const Vector<T> one = splat(T{1});
  return hn::Div(hn::IfThenElse(hn::Lt(x, splat(T{0})), e, one), hn::Add(one, e));
}

// log(1 + exp x) = max(x, 0) + log(1 + e), with e = exp(-|x|). That is at most 1, so the series
// log(1 + e) = 2 (s + s^3 / 3 + ...) in s = e / (2 + e) is short, and far cheaper than log1p.
template <class T>
HWY_INLINE Vector<T> softplus_of(Vector<T> x) {
  constexpr std::size_t pairs = std::is_same_v<T, float> ? 4 : 8;
  const Vector<T> e = exp_of_negative<T>(hn::Neg(hn::Abs(x)));
  const Vector<T> t = hn::Div(e, hn::MulAdd(e, splat(T{0.5}), splat(T{1})));  // 2 s
  return hn::MulAdd(t, log_series<T, pairs>(t), hn::IfThenElseZero(hn::Gt(x, splat(T{0})), x));
}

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
    store_first(Function::template of<T>(load_first(a + i, rest), load_first(b + i, rest)),
                result + i, rest);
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
REEL_MATH(expm1, 1, sleef::expm1(x))
REEL_MATH(log, 1, sleef::log(x))
REEL_MATH(log1p, 1, sleef::log1p(x))
REEL_MATH(sin, 1, sleef::sin(x))
REEL_MATH(cos, 1, sleef::cos(x))
REEL_MATH(tan, 1, sleef::tan(x))
REEL_MATH(asin, 1, sleef::asin(x))
REEL_MATH(acos, 1, sleef::acos(x))
REEL_MATH(atan, 1, sleef::atan(x))
REEL_MATH(sinh, 1, sinh_of<T>(x))
REEL_MATH(cosh, 1, cosh_of<T>(x))
REEL_MATH(atanh, 1, sleef::atanh(x))
REEL_MATH(erf, 1, sleef::erf(x))
REEL_MATH(erfc, 1, sleef::erfc(x))
REEL_MATH(lgamma, 1, sleef::lgamma(x))
REEL_MATH(pow, 2, sleef::pow(x, second))
REEL_MATH(atan2, 2, sleef::atan2(x, second))
REEL_MATH(tanh, 1, tanh_of<T>(x))
REEL_MATH(sigmoid, 1, sigmoid_of<T>(x))
REEL_MATH(softplus, 1, softplus_of<T>(x))

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

REEL_FOR_EACH_MATH_LOOP(REEL_DISPATCH_LOOP)

}  // namespace reel::kernels
#endif
