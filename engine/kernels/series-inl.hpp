// What the vector functions are made of: series for exp and log, inline because a call would make
// its caller reload all of its constants, and a way out for the rare lanes that no formula covers.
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

template <class T>
constexpr bool is_single = std::is_same_v<T, float>;
template <class T>
constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr T shifter = is_single<T> ? 0x1.8p23 : 0x1.8p52;  // adding it rounds to a whole number
template <class T>
constexpr T log2_high = is_single<T> ? 0x1.62ep-1 : 0x1.62e42feep-1;  // its multiples are exact
template <class T>
constexpr auto log2_low = static_cast<T>(std::numbers::ln2_v<long double> - log2_high<T>);

template <class T>
HWY_INLINE auto bits_of(Vector<T> x) {
  return hn::BitCast(hn::RebindToUnsigned<Tag<T>>(), x);
}

// Unlike Min and Max, these keep a NaN.
template <class T>
HWY_INLINE Vector<T> at_most(Vector<T> x, T most) {
  return hn::IfThenElse(hn::Gt(x, splat(most)), splat(most), x);
}
template <class T>
HWY_INLINE Vector<T> at_least(Vector<T> x, T least) {
  return hn::IfThenElse(hn::Lt(x, splat(least)), splat(least), x);
}

template <class T>
HWY_INLINE auto is_between(Vector<T> x, T low, T high) {
  return hn::And(hn::Gt(x, splat(low)), hn::Lt(x, splat(high)));
}

template <class T>
HWY_NOINLINE Vector<T> lane_by_lane(hn::Mask<Tag<T>> usual, Vector<T> value, Vector<T> x,
                                    double (*slow)(double)) {
  std::array<T, lanes<T>> numbers;
  store(x, numbers.data());
  std::uint64_t done = 0;
  hn::StoreMaskBits(Tag<T>(), usual, reinterpret_cast<std::uint8_t*>(&done));
  for (Index i = 0; i < lanes<T>; ++i) {
    if ((done >> i & 1) == 0) numbers[i] = static_cast<T>(slow(numbers[i]));
  }
  return hn::IfThenElse(usual, value, load(numbers.data()));
}

// `value` in the usual lanes, and slow(x) in the others, such as those with a NaN or a pole.
template <class T>
HWY_INLINE Vector<T> or_else(hn::Mask<Tag<T>> usual, Vector<T> value, Vector<T> x,
                             double (*slow)(double)) {
  if (HWY_LIKELY(hn::AllTrue(Tag<T>(), usual))) return value;
  return lane_by_lane<T>(usual, value, x, slow);
}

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
  if constexpr (is_single<T>) {
    return {horner(h2, std::array{1.0F, 6 / 15.0F}),
            hn::MulAdd(hn::Mul(h, h2), splat(1 / 15.0F), h)};
  } else {
    return {horner(h2, std::array{1.0, 4725 / 10395.0, 210 / 10395.0, 1 / 10395.0}),
            hn::MulAdd(hn::Mul(h, h2), horner(h2, std::array{1260 / 10395.0, 21 / 10395.0}), h)};
  }
}

// log((2 + t) / (2 - t)) / t = 1 + t^2 / 12 + t^4 / 80 + ..., to 2 Pairs terms. With First = 1 it
// is 1 / 12 + t^2 / 80 + ... Alternate terms make two chains that do not wait for each other.
template <class T, std::size_t Pairs, std::size_t First = 0>
HWY_INLINE Vector<T> log_series(Vector<T> t) {
  constexpr auto series = [] {
    std::array<std::array<T, Pairs>, 2> terms{};
    T power = 1 << 2 * First;
    for (std::size_t k = 0; k < 2 * Pairs; ++k, power *= 4) {
      terms[k % 2][k / 2] = 1 / (power * static_cast<T>(2 * (First + k) + 1));
    }
    return terms;
  }();
  const Vector<T> t2 = hn::Mul(t, t);
  const Vector<T> t4 = hn::Mul(t2, t2);
  return hn::MulAdd(t2, horner(t4, series[1]), horner(t4, series[0]));
}

// x = n log 2 + r with |r| <= (log 2) / 2, so exp x is 2^n times a short Taylor series.
template <class T>
struct Exponent {
  HWY_INLINE explicit Exponent(Vector<T> x) : Exponent(x, x, splat(T{-0.0})) {}

  // For any x <= 0.
  static HWY_INLINE Exponent of_negative(Vector<T> x) {
    return Exponent(at_least(x, T{is_single<T> ? -110 : -750}));
  }

  // For x = high + low, when one number has too few digits.
  HWY_INLINE Exponent(Vector<T> x, Vector<T> high, Vector<T> low)
      : shifted(hn::MulAdd(x, splat(std::numbers::log2e_v<T>), splat(shifter<T>))) {
    const Vector<T> n = hn::Sub(shifted, splat(shifter<T>));
    r = hn::NegMulAdd(n, splat(log2_low<T>),
                      hn::Add(hn::NegMulAdd(n, splat(log2_high<T>), high), low));
  }

  // 1 / First! + r / (First + 1)! + ..., so that series<0> is exp r.
  template <std::size_t First>
  HWY_INLINE Vector<T> series() const {
    constexpr auto terms = [] {
      std::array<T, (is_single<T> ? 8 : 14) - First> list{};
      T term = 1;
      for (std::size_t k = 0; k < First + list.size(); term /= static_cast<T>(++k)) {
        if (k >= First) list[k - First] = term;
      }
      return list;
    }();
    return horner(r, terms);
  }

  // 2^n times another power of 2, built from its bits. The result must be a normal number.
  HWY_INLINE Vector<T> power_times(T scale) const {
    const auto exponent = hn::ShiftLeft<mantissa_bits<T>>(bits_of<T>(shifted));
    return hn::BitCast(Tag<T>(), hn::Add(bits_of<T>(splat(scale)), exponent));
  }

  // Going through 2^(n + 64) lets the result be subnormal.
  HWY_INLINE Vector<T> small_exp() const {
    return hn::Mul(hn::Mul(series<0>(), power_times(0x1p64)), splat(T{0x1p-64}));
  }

  Vector<T> shifted;  // n + shifter
  Vector<T> r;
};

// A positive normal number as 2^k (1 + f), with 1 + f within a factor of sqrt 2 of 1. Then
// 1 + f = (2 + t) / (2 - t) for t = f / (1 + f / 2), which is small enough for `log_series`.
template <class T>
struct Logarithm {
  HWY_INLINE explicit Logarithm(Vector<T> x) {
    const Vector<T> one = splat(T{1});
    const auto least = bits_of<T>(splat(std::numbers::sqrt2_v<T> / 2));
    const auto exponent = hn::ShiftRight<mantissa_bits<T>>(
        hn::Add(bits_of<T>(x), hn::Sub(bits_of<T>(one), least)));  // k + the bias
    const auto mantissa =
        hn::Sub(hn::Add(bits_of<T>(x), bits_of<T>(one)), hn::ShiftLeft<mantissa_bits<T>>(exponent));
    k = hn::Sub(hn::BitCast(Tag<T>(), hn::Add(exponent, bits_of<T>(splat(shifter<T>)))),
                splat(shifter<T> + (std::numeric_limits<T>::max_exponent - 1)));
    f = hn::Sub(hn::BitCast(Tag<T>(), mantissa), one);
  }

  // (log(1 + f) - t) / t.
  static HWY_INLINE Vector<T> series(Vector<T> t) {
    return hn::Mul(hn::Mul(t, t), log_series<T, is_single<T> ? 2 : 5, 1>(t));
  }

  // log x + small. As t = f - t f / 2, the largest term is f, which has no error.
  HWY_INLINE Vector<T> value(Vector<T> small = splat(T{-0.0})) const {
    const Vector<T> half = splat(T{0.5});
    const Vector<T> t = hn::Div(f, hn::MulAdd(f, half, splat(T{1})));
    const Vector<T> rest =
        hn::MulAdd(t, hn::NegMulAdd(f, half, series(t)), hn::MulAdd(k, splat(log2_low<T>), small));
    return hn::MulAdd(k, splat(log2_high<T>), hn::Add(f, rest));
  }

  Vector<T> k, f;
};

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
