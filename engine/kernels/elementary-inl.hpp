// The elementary functions that are built here, because SLEEF's are several times slower.
#if defined(REEL_ELEMENTARY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_ELEMENTARY_INL
#undef REEL_ELEMENTARY_INL
#else
#define REEL_ELEMENTARY_INL
#endif

#include <cmath>
#include <reel/engine/kernels/series-inl.hpp>
#include <reel/engine/kernels/sleef-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {

// Networks spend much of their time in tanh, and this one is several times faster than SLEEF's,
// within 5 ULP. Write 2|x| = n log 2 + r with |r| <= (log 2) / 2, and exp(r) = (E + O) / (E - O),
// where E and O are the even and odd parts of a Pade approximant. Then with s = 2^-n,
//   tanh |x| = ((1 - s) E + (1 + s) O) / ((1 + s) E + (1 - s) O),
// which needs one division and does not cancel near 0.
template <class T>
HWY_INLINE Vector<T> tanh_of(Vector<T> x) {
  const Vector<T> one = splat(T{1});
  const Vector<T> clamped = at_most(hn::Abs(x), T{20});
  const Vector<T> shifted =
      hn::MulAdd(clamped, splat(2 * std::numbers::log2e_v<T>), splat(shifter<T>));
  const Vector<T> n = hn::Sub(shifted, splat(shifter<T>));
  const Vector<T> h = hn::NegMulAdd(n, splat(std::numbers::ln2_v<T> / 2), clamped);  // r / 2
  const Vector<T> s = hn::BitCast(
      Tag<T>(), hn::Sub(bits_of<T>(one), hn::ShiftLeft<mantissa_bits<T>>(bits_of<T>(shifted))));

  const auto [even, odd] = pade_parts<T>(h);
  const Vector<T> below = hn::Sub(one, s);
  const Vector<T> above = hn::Add(one, s);
  const Vector<T> quotient = hn::Div(hn::MulAdd(below, even, hn::Mul(above, odd)),
                                     hn::MulAdd(above, even, hn::Mul(below, odd)));
  return hn::CopySignToAbs(quotient, x);
}

template <class T>
HWY_INLINE Vector<T> exp_of_negative(Vector<T> x) {
  return Exponent<T>::of_negative(x).small_exp();
}

// exp x - 1 = 2^n (exp r - 1) + 2^n - 1. Its half is found first, since 2^n alone may overflow.
template <class T>
HWY_INLINE Vector<T> expm1_of(Vector<T> x) {
  const Exponent<T> e(at_most(at_least(x, T{-40}), T{is_single<T> ? 89 : 710}));
  const Vector<T> small = hn::MulAdd(hn::Mul(e.r, e.r), e.template series<2>(), e.r);
  const Vector<T> power = e.power_times(0.5);
  const Vector<T> half = hn::MulAdd(power, small, hn::Sub(power, splat(T{0.5})));
  return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(T{1e-20})), x, hn::Add(half, half));
}

template <class T>
HWY_INLINE auto is_positive_normal(Vector<T> x) {
  return is_between<T>(x, std::numeric_limits<T>::min(), INFINITY);
}

// Zeros and negative numbers are common behind a `where`, so their way out is a vector one too.
template <class T>
HWY_INLINE Vector<T> log_of(Vector<T> x) {
  const Vector<T> value = Logarithm<T>(x).value();
  if (HWY_LIKELY(hn::AllTrue(Tag<T>(), is_positive_normal<T>(x)))) return value;
  return hn::IfThenElse(is_positive_normal<T>(x), value, sleef::log(x));
}

// For a finite x > -1. What the sum u = 1 + x loses comes back through the slope, 1 / u.
template <class T>
HWY_INLINE Vector<T> usual_log1p(Vector<T> x) {
  const Vector<T> u = hn::Add(x, splat(T{1}));
  return Logarithm<T>(u).value(hn::Div(hn::Sub(x, hn::Sub(u, splat(T{1}))), u));
}

template <class T>
HWY_INLINE Vector<T> log1p_of(Vector<T> x) {
  return or_else<T>(is_between<T>(x, -1, INFINITY), hn::CopySign(usual_log1p<T>(x), x), x,
                    std::log1p);
}

// asinh x = log(x + sqrt(1 + x^2)), with the 1 taken out so that nothing cancels near 0.
template <class T>
HWY_INLINE Vector<T> asinh_of(Vector<T> x) {
  const Vector<T> one = splat(T{1});
  const Vector<T> size = hn::Abs(x);
  const Vector<T> ratio = hn::Div(size, hn::Add(one, hn::Sqrt(hn::MulAdd(x, x, one))));
  const Vector<T> value = hn::CopySign(usual_log1p<T>(hn::MulAdd(size, ratio, size)), x);
  return or_else<T>(hn::Lt(size, splat(T{1e18})), value, x, std::asinh);
}

// With t = x - 1, acosh x = log(1 + t + sqrt(t^2 + 2 t)).
template <class T>
HWY_INLINE Vector<T> acosh_of(Vector<T> x) {
  const Vector<T> t = hn::Sub(x, splat(T{1}));
  const Vector<T> value = usual_log1p<T>(hn::Add(t, hn::Sqrt(hn::MulAdd(t, t, hn::Add(t, t)))));
  return or_else<T>(is_between<T>(x, 1, 1e18), value, x, std::acosh);
}

// atanh x = log(1 + 2 x / (1 - x)) / 2.
template <class T>
HWY_INLINE Vector<T> atanh_of(Vector<T> x) {
  const Vector<T> size = hn::Abs(x);
  const Vector<T> twice = usual_log1p<T>(hn::Div(hn::Add(size, size), hn::Sub(splat(T{1}), size)));
  return or_else<T>(hn::Lt(size, splat(T{1})), hn::CopySign(hn::Mul(twice, splat(T{0.5})), x), x,
                    std::atanh);
}

// x^y = exp(y log x). That multiplies the logarithm's error by y, so it is kept as a sum of a high
// and a low part, whose errors a fused multiply-add finds exactly.
template <class T>
HWY_INLINE Vector<T> pow_of(Vector<T> x, Vector<T> y) {
  if constexpr (HWY_TARGET > HWY_AVX2) return sleef::pow(x, y);
  const auto [k, f] = Logarithm<T>(x);
  const Vector<T> one = splat(T{1});
  const Vector<T> half = splat(T{0.5});
  const Vector<T> divisor = hn::MulAdd(f, half, one);
  const Vector<T> inverse = hn::Div(one, divisor);
  const Vector<T> t = hn::Mul(f, inverse);
  const Vector<T> divisor_low = hn::MulAdd(f, half, hn::Sub(one, divisor));
  const Vector<T> t_low =
      hn::Mul(inverse, hn::NegMulAdd(t, divisor_low, hn::NegMulAdd(t, divisor, f)));
  const Vector<T> log_high = hn::MulAdd(k, splat(log2_high<T>), t);
  Vector<T> log_low = hn::Add(hn::MulSub(k, splat(log2_high<T>), log_high), t);
  log_low = hn::MulAdd(t_low, hn::MulAdd(hn::Mul(t, t), splat(T{0.25}), one), log_low);
  log_low = hn::MulAdd(t, Logarithm<T>::series(t), hn::MulAdd(k, splat(log2_low<T>), log_low));

  const Vector<T> high = hn::Mul(y, log_high);
  const Vector<T> low = hn::MulAdd(y, log_low, hn::MulSub(y, log_high, high));
  const Exponent<T> e(hn::Add(high, low), high, low);
  const Vector<T> value = hn::Mul(e.template series<0>(), e.power_times(1));
  const auto usual = hn::And(is_positive_normal<T>(x),
                             hn::And(hn::Le(hn::Abs(y), splat(T{16})),
                                     hn::Lt(hn::Abs(high), splat(T{is_single<T> ? 86 : 700}))));
  if (HWY_LIKELY(hn::AllTrue(Tag<T>(), usual))) return value;
  return hn::IfThenElse(usual, value, sleef::pow(x, y));
}

// With m = exp(|x| / 2) - 1, sinh(|x| / 2) = (m + m / (m + 1)) / 2, which does not cancel near 0.
// Going through the half angle overflows only when the result does.
template <class T>
HWY_INLINE Vector<T> sinh_of(Vector<T> x) {
  const Vector<T> m = expm1_of<T>(hn::Mul(hn::Abs(x), splat(T{0.5})));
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
  constexpr std::size_t pairs = is_single<T> ? 4 : 8;
  const Vector<T> e = exp_of_negative<T>(hn::Neg(hn::Abs(x)));
  const Vector<T> t = hn::Div(e, hn::MulAdd(e, splat(T{0.5}), splat(T{1})));  // 2 s
  return hn::MulAdd(t, log_series<T, pairs>(t), hn::IfThenElseZero(hn::Gt(x, splat(T{0})), x));
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
