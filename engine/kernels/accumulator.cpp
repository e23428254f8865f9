#include <reel/engine/kernels/accumulator.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/accumulator.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

#define REEL_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

// The totals of `Count` neighbouring vectors, so that decoding a move costs little per element.
// A partial run has only `length` elements in its one vector.
template <class T, int Count, bool Partial>
struct Run {
  std::array<Vector<T>, Count> totals;
  void* const* slots;
  Index start;
  Index length;

  HWY_INLINE T* place(int slot) const {
    T* first = static_cast<T*>(slots[slot]) + start;
    asm("" : "+r"(first));  // or else the compiler keeps an offset for each vector, and spills them
    return first;
  }

  // total = combine(total, term). The term is rounded first, as in eager code: a fused
  // multiply-add would leave a a - b b slightly negative at a = b, and its root a NaN.
  template <int Factors, class Combine>
  HWY_INLINE void apply(const Move& move, const Combine& combine) {
    std::array<const T*, Factors> factors;
    REEL_UNROLL
    for (int f = 0; f < Factors; ++f) factors[f] = place(move.slots[f]);
    const Vector<T> coefficient = splat(static_cast<T>(move.coefficient));
    REEL_UNROLL
    for (int v = 0; v < Count; ++v) {
      Vector<T> term = coefficient;
      REEL_UNROLL
      for (int f = 0; f < Factors; ++f) {
        term = hn::Mul(term,
                       Partial ? load_first(factors[f], length) : load(factors[f] + v * lanes<T>));
      }
      totals[v] = combine(totals[v], term);
    }
  }

  template <class Combine>
  HWY_INLINE void apply_any(const Move& move, const Combine& combine) {
    if (move.factors == 1) return apply<1>(move, combine);
    if (move.factors == 2) return apply<2>(move, combine);
    if (move.factors == 0) return apply<0>(move, combine);
    apply<Move::max_factors>(move, combine);
  }

  HWY_INLINE void write(T* to) const {
    if (Partial) return store_first(totals[0], to, length);
    REEL_UNROLL
    for (int v = 0; v < Count; ++v) store(totals[v], to + v * lanes<T>);
  }

  HWY_INLINE void make(const Move& move) {
    using V = Vector<T>;
    switch (move.kind) {
      case Move::Kind::set:
        return apply_any(move, [](V, V term) REEL_INLINE_LAMBDA { return term; });
      case Move::Kind::add:
        return apply_any(move, [](V total, V term) REEL_INLINE_LAMBDA { return total + term; });
      case Move::Kind::multiply:
        return apply_any(move, [](V total, V term) REEL_INLINE_LAMBDA { return total * term; });
      case Move::Kind::divide:
        return apply<1>(move, [](V total, V term) REEL_INLINE_LAMBDA { return total / term; });
      case Move::Kind::divide_into:
        return apply<1>(move, [](V total, V term) REEL_INLINE_LAMBDA { return term / total; });
      case Move::Kind::root:
        return apply<0>(move, [](V total, V) REEL_INLINE_LAMBDA { return hn::Sqrt(total); });
      case Move::Kind::store:
        return write(place(move.slots[0]));
    }
  }
};

// Works on such runs while they fit, and returns where it stopped.
template <class T, int Count, bool Partial = false>
HWY_INLINE Index in_runs(Index start, Index count, void* const* slots,
                         std::span<const Move> moves) {
  const Index length = Partial ? count - start : Count * lanes<T>;
  Run<T, Count, Partial> run{{}, slots, start, length};
  for (; run.start + length <= count; run.start += length) {
    for (const Move& move : moves) run.make(move);
  }
  return run.start;
}

template <class T>
void accumulate(Index count, void* const* slots, std::span<const Move> moves) {
  constexpr int longest = HWY_TARGET == HWY_AVX3 ? 15 : 10;  // as the registers allow
  Index done = in_runs<T, longest>(0, count, slots, moves);
  if (done == count) return;
  done = in_runs<T, 4>(done, count, slots, moves);
  done = in_runs<T, 1>(done, count, slots, moves);
  if (done < count) in_runs<T, 1, true>(done, count, slots, moves);
}

#undef REEL_INLINE_LAMBDA

}  // namespace

Accumulator choose_accumulator(DType dtype) {
  return dtype == DType::float32 ? accumulate<float> : accumulate<double>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(choose_accumulator);
Accumulator accumulator(DType dtype) { return HWY_DYNAMIC_DISPATCH(choose_accumulator)(dtype); }

}  // namespace reel::kernels
#endif
