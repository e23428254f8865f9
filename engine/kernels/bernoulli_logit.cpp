// With e = exp(-|x|), which cannot overflow, and the miss m = k - [x > 0],
//   value = m x - log(1 + e),    slope = m +- e / (1 + e).
// e is kept as the fraction that a Pade approximant gives, since both results divide anyway.
#include <reel/engine/kernels/bernoulli_logit.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/bernoulli_logit.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/series-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE std::array<Vector<T>, 2> value_and_slope(Vector<T> k, Vector<T> x) {
  constexpr std::size_t pairs = std::is_same_v<T, float> ? 3 : 5;
  const Vector<T> zero = splat(T{0});
  const Vector<T> one = splat(T{1});
  const Vector<T> half = splat(T{0.5});
  const auto [r, raised_power] = reduce_negative<T>(hn::Neg(hn::Abs(x)));
  const auto [even, odd] = pade_parts<T>(hn::Mul(r, half));
  const Vector<T> above = hn::Mul(hn::Add(even, odd), raised_power);
  const Vector<T> below = hn::Mul(hn::Sub(even, odd), splat(T{0x1p64}));
  const Vector<T> both = hn::Add(above, below);

  // log(1 + e) = log c + log((2 + t) / (2 - t)), where c is 1 or 2, whichever makes t smaller.
  const auto is_positive = hn::Gt(x, zero);
  const auto halves = hn::Lt(hn::Abs(x), splat(T{0.8814}));  // e > sqrt 2 - 1
  const Vector<T> excess = hn::Sub(above, hn::IfThenElseZero(halves, below));
  const Vector<T> base = hn::Add(below, hn::IfThenElseZero(halves, below));
  const Vector<T> t = hn::Div(excess, hn::MulAdd(excess, half, base));
  const Vector<T> logarithm = hn::MulAdd(t, log_series<T, pairs>(t),
                                         hn::IfThenElseZero(halves, splat(std::numbers::ln2_v<T>)));

  const Vector<T> miss = hn::Sub(k, hn::IfThenElseZero(is_positive, one));
  const Vector<T> value = hn::MulSub(miss, hn::IfThenZeroElse(hn::Eq(miss, zero), x), logarithm);
  const Vector<T> tail = hn::Div(above, both);
  return {hn::IfThenElse(hn::Or(hn::Lt(k, zero), hn::Gt(k, one)),
                         splat(-std::numeric_limits<T>::infinity()), value),
          hn::IfThenElse(is_positive, hn::Add(miss, tail), hn::Sub(miss, tail))};
}

template <class T>
void loop(Index begin, Index end, void* const* data) {
  const auto* k = static_cast<const T*>(data[0]);
  const auto* x = static_cast<const T*>(data[1]);
  auto* values = static_cast<T*>(data[2]);
  auto* slopes = static_cast<T*>(data[3]);
  Index i = begin;
  for (; i + lanes<T> <= end; i += lanes<T>) {
    const auto [value, slope] = value_and_slope<T>(load(k + i), load(x + i));
    store(value, values + i);
    store(slope, slopes + i);
  }
  if (const Index rest = end - i; rest > 0) {
    const auto [value, slope] =
        value_and_slope<T>(load_first(k + i, rest), load_first(x + i, rest));
    store_first(value, values + i, rest);
    store_first(slope, slopes + i, rest);
  }
}

}  // namespace

BernoulliLogitLoop bernoulli_logit_loop(DType dtype) {
  return dtype == DType::float32 ? loop<float> : loop<double>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(bernoulli_logit_loop);
BernoulliLogitLoop bernoulli_logit(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(bernoulli_logit_loop)(dtype);
}

}  // namespace reel::kernels
#endif
