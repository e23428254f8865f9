// The error and gamma functions. Each is reduced to something smooth on a short interval, and a
// polynomial is fitted to that on first use.
#if defined(REEL_SPECIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef REEL_SPECIAL_INL
#undef REEL_SPECIAL_INL
#else
#define REEL_SPECIAL_INL
#endif

#include <reel/engine/kernels/elementary-inl.hpp>
#include <reel/engine/kernels/scalar_math.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {

// Horner's rule in x^2 for the odd terms and for the even ones, which halves the wait for a result.
// The constant term comes last, so the others' rounding hardly counts.
template <class T, std::size_t Count>
HWY_INLINE Vector<T> polynomial_of(Vector<T> x, const std::array<T, Count>& terms) {
  const Vector<T> square = hn::Mul(x, x);
  std::array<Vector<T>, 2> chains;
  REEL_UNROLL
  for (std::size_t k = Count - 1; k > 0; --k) {
    chains[k % 2] =
        k + 2 < Count ? hn::MulAdd(chains[k % 2], square, splat(terms[k])) : splat(terms[k]);
  }
  return hn::MulAdd(hn::MulAdd(chains[0], x, chains[1]), x, splat(terms[0]));
}

// For x >= 0, (1 + 2 x) exp(x^2) erfc x stays between 1 and 1.3, and is smooth in
// t = (x - 4) / (x + 4) (Shepherd and Laframboise, 1981).
template <class T>
HWY_INLINE Vector<T> erfc_of_size(Vector<T> size) {
  constexpr T most = is_single<T> ? 10.25 : 27.3;  // where the result rounds to 0
  static const auto terms =
      interpolant<T, is_single<T> ? 11 : 23>(-1, (most - 4) / (most + 4), [](long double t) {
        const long double x = 4 * (1 + t) / (1 - t);
        return (1 + 2 * x) * std::exp(x * x) * (1 + std::fma(x, x, -x * x)) * std::erfc(x);
      });
  const Vector<T> x = at_most(size, most);
  const Vector<T> t = hn::Div(hn::Sub(x, splat(T{4})), hn::Add(x, splat(T{4})));
  const Vector<T> scaled =
      hn::Div(polynomial_of(t, terms), hn::MulAdd(x, splat(T{2}), splat(T{1})));

  // The first half of x's digits has an exact square.
  constexpr int half = mantissa_bits<T> / 2 + 1;
  const Vector<T> head =
      hn::BitCast(Tag<T>(), hn::ShiftLeft<half>(hn::ShiftRight<half>(bits_of<T>(x))));
  const Exponent<T> e(hn::Mul(x, hn::Neg(x)), hn::Mul(head, hn::Neg(head)),
                      hn::Mul(hn::Sub(head, x), hn::Add(head, x)));
  return hn::Mul(e.small_exp(), scaled);
}

template <class T>
HWY_INLINE Vector<T> erfc_of(Vector<T> x) {
  const Vector<T> tail = erfc_of_size<T>(hn::Abs(x));
  return hn::IfThenElse(hn::Lt(x, splat(T{0})), hn::Sub(splat(T{2}), tail), tail);
}

// Below 1, where 1 - erfc x would cancel, erf x / x is a polynomial in x^2.
template <class T>
HWY_INLINE Vector<T> erf_of(Vector<T> x) {
  static const auto terms = interpolant<T, is_single<T> ? 7 : 13>(
      0, 1, [](long double square) { return std::erf(std::sqrt(square)) / std::sqrt(square); });
  const Vector<T> size = hn::Abs(x);
  const Vector<T> near = hn::Mul(x, polynomial_of(hn::Mul(x, x), terms));
  const auto is_near = hn::Lt(size, splat(T{1}));
  if (hn::AllTrue(Tag<T>(), is_near)) return near;
  const Vector<T> far = hn::Sub(splat(T{1}), erfc_of_size<T>(at_most(size, T{6})));
  return hn::IfThenElse(is_near, near, hn::CopySignToAbs(far, x));
}

// erfinv x / x is smooth in w = -log(1 - x^2) (Giles, 2011). `gap` is 1 - x^2, and one in a
// thousand uniform x are too near the ends, for which there is slow(given).
template <class T>
HWY_INLINE Vector<T> erfinv_from(Vector<T> x, Vector<T> gap, Vector<T> given,
                                 double (*slow)(double)) {
  constexpr T middle = 3.125;
  static const auto terms =
      interpolant<T, is_single<T> ? 12 : 26>(-middle, middle, [](long double offset) {
        const long double at = std::sqrt(-std::expm1(-offset - middle));
        return Slow<long double>::erfinv(at) / at;
      });
  const Vector<T> offset = hn::Sub(splat(-middle), Logarithm<T>(gap).value());
  return or_else<T>(hn::Gt(gap, splat(T{1} / 512)), hn::Mul(x, polynomial_of(offset, terms)), given,
                    slow);
}

template <class T>
HWY_INLINE Vector<T> erfinv_of(Vector<T> x) {
  const Vector<T> one = splat(T{1});
  return erfinv_from<T>(x, hn::Mul(hn::Sub(one, x), hn::Add(one, x)), x, Slow<double>::erfinv);
}

template <class T>
HWY_INLINE Vector<T> erfcinv_of(Vector<T> q) {
  return erfinv_from<T>(hn::Sub(splat(T{1}), q), hn::Mul(q, hn::Sub(splat(T{2}), q)), q,
                        Slow<double>::erfcinv);
}

// From here on the gamma functions follow Stirling's series. Below, Gamma(x + 1) = x Gamma(x)
// brings x to where a polynomial holds.
template <class T>
constexpr T stirling_start = 8.5;

// The sum over k of B_2k u^(k - 1) / 2k, with the Bernoulli numbers. For log Gamma, which is the
// integral of digamma, each term is divided by 2k - 1 as well.
template <class T, bool Integrated>
HWY_INLINE Vector<T> stirling_series(Vector<T> u) {
  constexpr auto terms = [] {
    constexpr std::array bernoulli{1 / 6.0,  -1 / 30.0,     1 / 42.0, -1 / 30.0,
                                   5 / 66.0, -691 / 2730.0, 7 / 6.0,  -3617 / 510.0};
    std::array<T, is_single<T> ? 3 : 8> list{};
    for (int k = 1; k <= std::ssize(list); ++k) {
      list[k - 1] = static_cast<T>(bernoulli[k - 1] / (2 * k * (Integrated ? 2 * k - 1 : 1)));
    }
    return list;
  }();
  return horner(u, terms);
}

// With x = n + z, log Gamma(2 + z) / z is the polynomial, so the zeros at 1 and 2 keep their
// digits.
template <class T>
HWY_INLINE Vector<T> lgamma_of(Vector<T> x) {
  static const auto terms = interpolant<T, is_single<T> ? 10 : 20>(
      -0.5, 0.5, [](long double z) { return Slow<long double>::lgamma(2 + z) / z; });
  const Vector<T> one = splat(T{1});
  const Vector<T> n = hn::Round(x);
  const Vector<T> z = hn::Sub(x, n);
  const auto is_raised = hn::Lt(n, splat(T{2}));
  const auto is_far = hn::Ge(x, splat(stirling_start<T>));
  Vector<T> factors = hn::IfThenElse(hn::Lt(n, one), hn::MulAdd(x, x, x), x);
  factors = hn::IfThenElse(is_raised, factors, one);
  REEL_UNROLL
  for (int k = 2; k < 8; ++k) {
    const Vector<T> at = splat(static_cast<T>(k));
    factors = hn::IfThenElse(hn::Gt(n, at), hn::Mul(factors, hn::Add(z, at)), factors);
  }
  const Vector<T> log = Logarithm<T>(hn::IfThenElse(is_far, x, factors)).value();
  const Vector<T> near = hn::MulAdd(z, polynomial_of(z, terms),
                                    hn::IfThenElse(is_raised, hn::Sub(splat(T{0}), log), log));

  // (x - 1/2) (log x - 1) + (log 2 pi - 1) / 2 + ...
  const Vector<T> inverse = hn::Div(one, x);
  const Vector<T> rest = hn::MulAdd(inverse, stirling_series<T, true>(hn::Mul(inverse, inverse)),
                                    splat(T{0.41893853320467274178}));
  const Vector<T> far = hn::MulAdd(hn::Sub(x, splat(T{0.5})), hn::Sub(log, one), rest);
  return or_else<T>(is_between<T>(x, 1e-30, 1e30), hn::IfThenElse(is_far, far, near), x,
                    Slow<double>::lgamma);
}

// With x = n + z, digamma x = digamma(1 + z) + the sum of 1 / (z + k) for 0 < k < n, which is kept
// as one fraction. The polynomial leaves out the factor that vanishes at digamma's root.
template <class T>
HWY_INLINE Vector<T> digamma_of(Vector<T> x) {
  constexpr double root = 0.46163214496836236;  // less 1; and what that misses:
  constexpr double root_low = -1.5522348162858677e-17;
  static const auto terms = interpolant<T, is_single<T> ? 12 : 24>(-0.5, 0.5, [](long double t) {
    return Slow<long double>::digamma(1.5 + t) / (0.5 + t - root - root_low);
  });
  const Vector<T> one = splat(T{1});
  const Vector<T> n = hn::Floor(x);
  const Vector<T> z = hn::Sub(x, n);
  const auto is_far = hn::Ge(x, splat(stirling_start<T>));
  Vector<T> above = splat(T{0});
  Vector<T> below = one;
  REEL_UNROLL
  for (int k = 1; k < 8; ++k) {
    const Vector<T> at = splat(static_cast<T>(k));
    above = hn::IfThenElse(hn::Gt(n, at), hn::MulAdd(above, hn::Add(z, at), below), above);
    below = hn::IfThenElse(hn::Gt(n, at), hn::Mul(below, hn::Add(z, at)), below);
  }
  const auto is_reciprocal = hn::Or(is_far, hn::Lt(n, one));
  const Vector<T> fraction = hn::Div(hn::IfThenElse(is_reciprocal, hn::Neg(one), above),
                                     hn::IfThenElse(is_reciprocal, x, below));
  constexpr auto first = static_cast<T>(root);
  const Vector<T> from_root =
      hn::Sub(hn::Sub(z, splat(first)), splat(static_cast<T>(root - first + root_low)));
  const Vector<T> near =
      hn::MulAdd(from_root, polynomial_of(hn::Sub(z, splat(T{0.5})), terms), fraction);

  // log x - 1 / 2x - ...
  const Vector<T> u = hn::Mul(fraction, fraction);
  const Vector<T> far = Logarithm<T>(x).value(
      hn::NegMulAdd(u, stirling_series<T, false>(u), hn::Mul(fraction, splat(T{0.5}))));
  return or_else<T>(is_between<T>(x, 0, INFINITY), hn::IfThenElse(is_far, far, near), x,
                    Slow<double>::digamma);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
