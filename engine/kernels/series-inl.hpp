// Short series on vectors, from which the elementary functions are built.
#if defined(REEL_SERIES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_SERIES_INL
#undef REEL_SERIES_INL
#else
#define REEL_SERIES_INL
#endif

#include <limits>
#include <numbers>
#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {

// Horner's rule, with the constant term first.
template <class T, std::size_t Count>
HWY_INLINE Vector<T> horner(Vector<T> x, const std::array<T, Count>& coefficients) {
  Vector<T> total = splat(coefficients[Count - 1]);
  REEL_UNROLL
  for (std::size_t i = Count - 1; i > 0; --i)
    total = hn::MulAdd(total, x, splat(coefficients[i - 1]));
  return total;
}

// E and O such that exp(2 h) = (E + O) / (E - O), for |h| <= (log 2) / 4. O / E is Lambert's
// continued fraction for tanh h, cut after 3 terms or after 6.
template <class T>
HWY_INLINE std::array<Vector<T>, 2> pade_parts(Vector<T> h) {
  const Vector<T> h2 = hn::Mul(h, h);
  if constexpr (std::is_same_v<T, float>) {
    return {horner(h2, std::array{1.0F, 6 / 15.0F}),
            hn::MulAdd(hn::Mul(h, h2), splat(1 / 15.0F), h)};
  } else {
    return {horner(h2, std::array{1.0, 4725 / 10395.0, 210 / 10395.0, 1 / 10395.0}),
            hn::MulAdd(hn::Mul(h, h2), horner(h2, std::array{1260 / 10395.0, 21 / 10395.0}), h)};
  }
}

// log((2 + t) / (2 - t)) / t = 1 + t^2 / 12 + t^4 / 80 + ..., to 2 Pairs terms. Alternate terms, in
// powers of t^4, make two chains that do not wait for each other.
template <class T, std::size_t Pairs>
HWY_INLINE Vector<T> log_series(Vector<T> t) {
  constexpr auto series = [] {
    std::array<std::array<T, Pairs>, 2> terms{};
    T power = 1;
    for (std::size_t k = 0; k < 2 * Pairs; ++k, power *= 4) {
      terms[k % 2][k / 2] = 1 / (power * static_cast<T>(2 * k + 1));
    }
    return terms;
  }();
  const Vector<T> t2 = hn::Mul(t, t);
  const Vector<T> t4 = hn::Mul(t2, t2);
  return hn::MulAdd(t2, horner(t4, series[1]), horner(t4, series[0]));
}

// x = n log 2 + remainder, with n whole, for an x <= 0.
template <class T>
struct Reduced {
  Vector<T> remainder;
  Vector<T>
      raised_power;  // 2^(n + 64), which is never subnormal, and so can be built from its bits
};

template <class T>
HWY_INLINE Reduced<T> reduce_negative(Vector<T> x) {
  constexpr bool single = std::is_same_v<T, float>;
  constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
  constexpr T shifter = single ? 0x1.8p23 : 0x1.8p52;  // adding it rounds to a whole number
  constexpr T log2_high = single ? 0x1.62ep-1 : 0x1.62e42feep-1;  // n times it is exact
  constexpr auto log2_low = static_cast<T>(std::numbers::ln2_v<long double> - log2_high);
  const hn::RebindToSigned<Tag<T>> bits;
  const Vector<T> least = splat(T{single ? -110 : -750});
  const Vector<T> clamped = hn::IfThenElse(hn::Lt(x, least), least, x);  // keeps NaN
  const Vector<T> shifted = hn::MulAdd(clamped, splat(std::numbers::log2e_v<T>), splat(shifter));
  const Vector<T> n = hn::Sub(shifted, splat(shifter));
  const auto exponent = hn::ShiftLeft<mantissa_bits>(hn::BitCast(bits, shifted));
  return {hn::NegMulAdd(n, splat(log2_low), hn::NegMulAdd(n, splat(log2_high), clamped)),
          hn::BitCast(Tag<T>(), hn::Add(hn::BitCast(bits, splat(T{0x1p64})), exponent))};
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
