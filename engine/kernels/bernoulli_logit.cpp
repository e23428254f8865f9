// With e = exp(-|x|), which cannot overflow, and the miss m = k - [x > 0],
//   value = m x - log(1 + e),    slope = m +- e / (1 + e).
// e is kept as the fraction that a Pade approximant gives, since both results divide anyway.
#include <algorithm>
#include <reel/engine/kernels/bernoulli_logit.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/bernoulli_logit.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/series-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// One element's work is a chain too long for the processor to overlap many of them. So it is cut
// into three stages, and each runs over a few vectors before the next starts.
template <class T>
struct Stages {
  Vector<T> x, above, below, t;  // e = above / below

  static HWY_INLINE Vector<T> only_if(hn::Mask<Tag<T>> holds, T number) {
    return hn::IfThenElseZero(holds, splat(number));
  }
  HWY_INLINE auto is_positive() const { return hn::Gt(x, splat(T{0})); }
  HWY_INLINE auto is_halved() const { return hn::Lt(hn::Abs(x), splat(T{0.8814})); }
  HWY_INLINE Vector<T> miss(Vector<T> k) const { return hn::Sub(k, only_if(is_positive(), 1)); }

  HWY_INLINE void start(Vector<T> log_odds) {
    x = log_odds;
    const auto exponent = Exponent<T>::of_negative(hn::Neg(hn::Abs(x)));
    const auto [even, odd] = pade_parts<T>(hn::Mul(exponent.r, splat(T{0.5})));
    above = hn::Mul(hn::Add(even, odd), exponent.power_times(0x1p64));
    below = hn::Mul(hn::Sub(even, odd), splat(T{0x1p64}));
  }

  // It also finds t, where 1 + e = c (2 + t) / (2 - t). If e > sqrt 2 - 1, c = 2 makes t smaller
  // than c = 1 does.
  HWY_INLINE Vector<T> slope(Vector<T> k) {
    const Vector<T> tail = hn::Div(above, hn::Add(above, below));
    const Vector<T> shift = hn::IfThenElseZero(is_halved(), below);
    const Vector<T> excess = hn::Sub(above, shift);
    t = hn::Div(excess, hn::MulAdd(excess, splat(T{0.5}), hn::Add(below, shift)));
    return hn::IfThenElse(is_positive(), hn::Add(miss(k), tail), hn::Sub(miss(k), tail));
  }

  HWY_INLINE Vector<T> value(Vector<T> k) const {
    constexpr std::size_t pairs = std::is_same_v<T, float> ? 3 : 5;
    const Vector<T> zero = splat(T{0});
    const Vector<T> logarithm =
        hn::MulAdd(t, log_series<T, pairs>(t), only_if(is_halved(), std::numbers::ln2_v<T>));
    const Vector<T> counted = hn::IfThenZeroElse(hn::Eq(miss(k), zero), x);  // it may be infinite
    return hn::IfThenElse(hn::Or(hn::Lt(k, zero), hn::Gt(k, splat(T{1}))),
                          splat(-std::numeric_limits<T>::infinity()),
                          hn::MulSub(miss(k), counted, logarithm));
  }
};

template <class T>
void loop(Index begin, Index end, void* const* data) {
  const auto* k = static_cast<const T*>(data[0]);
  const auto* x = static_cast<const T*>(data[1]);
  auto* values = static_cast<T*>(data[2]);
  auto* slopes = static_cast<T*>(data[3]);
  std::array<Stages<T>, 8> all;
  Index i = begin;
  while (i + lanes<T> <= end) {
    const Index count = std::min(std::ssize(all), (end - i) / lanes<T>);
    const auto at = [i](Index v) { return i + v * lanes<T>; };
    for (Index v = 0; v < count; ++v) all[v].start(load(x + at(v)));
    for (Index v = 0; v < count; ++v) store(all[v].slope(load(k + at(v))), slopes + at(v));
    for (Index v = 0; v < count; ++v) store(all[v].value(load(k + at(v))), values + at(v));
    i = at(count);
  }
  if (const Index rest = end - i; rest > 0) {
    all[0].start(load_first(x + i, rest));
    store_first(all[0].slope(load_first(k + i, rest)), slopes + i, rest);
    store_first(all[0].value(load_first(k + i, rest)), values + i, rest);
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
