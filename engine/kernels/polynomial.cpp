#include <reel/engine/kernels/polynomial.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/polynomial.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// total += coefficient * (the product of `Factors` inputs), for each vector of a run. The product
// is rounded before it is added, as in eager code: a fused multiply-add would leave a a - b b
// slightly negative at a = b, and its root a NaN.
template <int Factors, class D, std::size_t Count>
HWY_INLINE void add_term(D tag, hn::Vec<D> coefficient, const void* const* inputs, Index start,
                         std::array<hn::Vec<D>, Count>& totals) {
  std::array<const hn::TFromD<D>*, Factors> factors;
  REEL_UNROLL
  for (int f = 0; f < Factors; ++f)
    factors[f] = static_cast<const hn::TFromD<D>*>(inputs[f]) + start;
  REEL_UNROLL
  for (std::size_t v = 0; v < Count; ++v) {
    const std::size_t at = v * hn::MaxLanes(tag);
    hn::Vec<D> product = coefficient;
    REEL_UNROLL
    for (int f = 0; f < Factors; ++f) product = hn::Mul(product, hn::LoadU(tag, factors[f] + at));
    totals[v] = hn::Add(totals[v], product);
  }
}

// Works on runs of `Count` vectors while they fit, so that decoding a term costs little per
// element. Returns where it stopped.
template <std::size_t Count, class D>
HWY_INLINE Index evaluate_runs(D tag, Index start, Index count, hn::TFromD<D>* output,
                               const void* const* inputs, std::span<const Term> terms) {
  using T = hn::TFromD<D>;
  constexpr Index run = Count * hn::MaxLanes(D());
  for (; start + run <= count; start += run) {
    std::array<hn::Vec<D>, Count> totals;
    REEL_UNROLL
    for (auto& total : totals) total = hn::Set(tag, -T{0});  // -0 + x is x, even for x = -0
    const void* const* next = inputs;
    for (const Term& term : terms) {
      const auto coefficient = hn::Set(tag, static_cast<T>(term.coefficient));
      if (term.factors == 2) {
        add_term<2>(tag, coefficient, next, start, totals);
      } else if (term.factors == 1) {
        add_term<1>(tag, coefficient, next, start, totals);
      } else if (term.factors == 0) {
        add_term<0>(tag, coefficient, next, start, totals);
      } else {
        add_term<Term::max_factors>(tag, coefficient, next, start, totals);
      }
      next += term.factors;
    }
    REEL_UNROLL
    for (std::size_t v = 0; v < Count; ++v) {
      hn::StoreU(totals[v], tag, output + start + v * hn::MaxLanes(tag));
    }
  }
  return start;
}

template <class T>
void evaluate(Index count, void* output, const void* const* inputs, std::span<const Term> terms) {
  T* result = static_cast<T*>(output);
  constexpr std::size_t longest = HWY_TARGET == HWY_AVX3 ? 15 : 10;  // as the registers allow
  Index done = evaluate_runs<longest>(Tag<T>(), 0, count, result, inputs, terms);
  if (done == count) return;
  done = evaluate_runs<4>(Tag<T>(), done, count, result, inputs, terms);
  done = evaluate_runs<1>(Tag<T>(), done, count, result, inputs, terms);
  evaluate_runs<1>(hn::CappedTag<T, 1>(), done, count, result, inputs, terms);
}

}  // namespace

PolynomialLoop polynomial_loop(DType dtype) {
  return dtype == DType::float32 ? evaluate<float> : evaluate<double>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(polynomial_loop);
PolynomialLoop polynomial(DType dtype) { return HWY_DYNAMIC_DISPATCH(polynomial_loop)(dtype); }

}  // namespace reel::kernels
#endif
