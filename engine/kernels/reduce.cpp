#include <algorithm>
#include <limits>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/reduce.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/reduce.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

template <class T>
struct Sum {
  static constexpr T neutral = 0;
  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) { return hn::Add(a, b); }
};

template <class T>
struct Product {
  static constexpr T neutral = 1;
  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) { return hn::Mul(a, b); }
};

// A NaN on either side wins.
template <class T, bool Largest>
struct Extreme {
  using Limits = std::numeric_limits<T>;
  static constexpr T highest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T lowest = Limits::has_infinity ? -highest : Limits::min();
  static constexpr T neutral = Largest ? lowest : highest;
  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR  // these give their second operand if either is NaN
    return hn::IfThenElse(hn::Eq(b, b), Largest ? hn::Max(b, a) : hn::Min(b, a), b);
#else
    return hn::IfThenElse(hn::Or(Largest ? hn::Gt(b, a) : hn::Lt(b, a), hn::Ne(b, b)), b, a);
#endif
  }
};

// Combines each lane with its neighbour: those of `a` fill the first half, and `b`'s the second.
template <class R, class T>
HWY_INLINE Vector<T> halve(Vector<T> a, [[maybe_unused]] Vector<T> b) {
#if HWY_TARGET == HWY_SCALAR
  return a;
#else
  return R::combine(hn::ConcatEven(Tag<T>(), b, a), hn::ConcatOdd(Tag<T>(), b, a));
#endif
}

template <class R, class T>
HWY_INLINE Vector<T> padded(const T* x, Index count) {
  return hn::IfThenElse(hn::FirstN(Tag<T>(), count), load_first(x, count), splat(R::neutral));
}

// A dense run, down to one vector. Four totals hide the latency of an addition.
template <class R, class T>
HWY_INLINE Vector<T> reduce_along(const T* x, Index length) {
  const Vector<T> neutral = splat(R::neutral);
  Vector<T> total = neutral;
  Index i = 0;
  if (length >= 8 * lanes<T>) {
    std::array totals{neutral, neutral, neutral, neutral};
    for (; i + 4 * lanes<T> <= length; i += 4 * lanes<T>) {
      REEL_UNROLL
      for (int v = 0; v < 4; ++v) totals[v] = R::combine(totals[v], load(x + i + v * lanes<T>));
    }
    total = R::combine(R::combine(totals[0], totals[1]), R::combine(totals[2], totals[3]));
  }
  for (; i + lanes<T> <= length; i += lanes<T>) total = R::combine(total, load(x + i));
  if (i < length) total = R::combine(total, padded<R>(x + i, length - i));
  return total;
}

// Halving the vectors of many runs together costs three operations a run, however many lanes there
// are. A run that is left over has its lanes combined in the same order.
template <class R, class T>
void reduce_runs(const T* x, Index runs, Index run_step, Index length, T* results) {
  Index run = 0;
  for (; run + lanes<T> <= runs; run += lanes<T>) {
    std::array<Vector<T>, lanes<T>> totals;
    if (length < lanes<T>) {
      REEL_UNROLL
      for (Index i = 0; i < lanes<T>; ++i) totals[i] = padded<R>(x + (run + i) * run_step, length);
    } else {
      for (Index i = 0; i < lanes<T>; ++i)
        totals[i] = reduce_along<R>(x + (run + i) * run_step, length);
    }
    REEL_UNROLL
    for (Index count = lanes<T> / 2; count > 0; count /= 2) {
      REEL_UNROLL
      for (Index i = 0; i < count; ++i) totals[i] = halve<R, T>(totals[2 * i], totals[2 * i + 1]);
    }
    store(totals[0], results + run);
  }
  for (; run < runs; ++run) {
    Vector<T> total = reduce_along<R>(x + run * run_step, length);
    for (Index count = lanes<T>; count > 1; count /= 2) total = halve<R, T>(total, total);
    results[run] = hn::GetLane(total);
  }
}

// Neighbouring results at once, `Count` vectors of them while they fit.
template <int Count, class R, class T>
HWY_INLINE Index reduce_across(const Reduction::Panel& panel, Index start, const T* x, T* results) {
  for (; start + Count * lanes<T> <= panel.kept; start += Count * lanes<T>) {
    std::array<Vector<T>, Count> totals;
    REEL_UNROLL
    for (auto& total : totals) total = splat(R::neutral);
    for (Index j = 0; j < panel.length; ++j) {
      REEL_UNROLL
      for (int v = 0; v < Count; ++v) {
        totals[v] = R::combine(totals[v], load(x + j * panel.step + start + v * lanes<T>));
      }
    }
    REEL_UNROLL
    for (int v = 0; v < Count; ++v) store(totals[v], results + start + v * lanes<T>);
  }
  return start;
}

// Fewer results than a vector holds. Four totals hide the latency, as above.
template <class R, class T>
HWY_INLINE void reduce_few(const Reduction::Panel& panel, Index count, const T* x, T* results) {
  const Vector<T> neutral = splat(R::neutral);
  std::array totals{neutral, neutral, neutral, neutral};
  Index j = 0;
  for (; j + 4 <= panel.length; j += 4) {
    REEL_UNROLL
    for (int v = 0; v < 4; ++v) {
      totals[v] = R::combine(totals[v], load_first(x + (j + v) * panel.step, count));
    }
  }
  Vector<T> total = R::combine(R::combine(totals[0], totals[1]), R::combine(totals[2], totals[3]));
  for (; j < panel.length; ++j) total = R::combine(total, load_first(x + j * panel.step, count));
  store_first(total, results, count);
}

template <class R, class T>
void reduce_panel(const Reduction::Panel& given, const void* input, void* output) {
  const Reduction::Panel panel = given;  // a copy, so that the stores cannot alias it
  const T* x = static_cast<const T*>(input);
  T* results = static_cast<T*>(output);
  if (panel.step == 1) {
    reduce_runs<R>(x, panel.kept, panel.kept_step, panel.length, results);
  } else if (panel.kept_step == 1) {
    const Index done =
        reduce_across<1, R>(panel, reduce_across<4, R>(panel, 0, x, results), x, results);
    if (done < panel.kept) reduce_few<R>(panel, panel.kept - done, x + done, results + done);
  } else {  // with gaps on both axes, runs are first made dense
    alignas(cache_line) std::array<T, 32 * Reduction::strided_run> runs;
    for (Index first = 0; first < panel.kept; first += 32) {
      const Index count = std::min<Index>(32, panel.kept - first);
      patch_copy(dtype_of<T>)({count, panel.length, panel.kept_step, panel.step, panel.length, 1},
                              x + first * panel.kept_step, runs.data());
      reduce_runs<R>(runs.data(), count, panel.length, panel.length, results + first);
    }
  }
}

template <class T>
Reduction::PanelLoop panel_loop_of(Reducer reducer) {
  if (reducer == Reducer::sum) return reduce_panel<Sum<T>, T>;
  if (reducer == Reducer::product) return reduce_panel<Product<T>, T>;
  return reducer == Reducer::max ? reduce_panel<Extreme<T, true>, T>
                                 : reduce_panel<Extreme<T, false>, T>;
}

}  // namespace

Reduction::PanelLoop panel_loop(Reducer reducer, DType dtype) {
  if (dtype == DType::float64) return panel_loop_of<double>(reducer);
  return dtype == DType::float32 ? panel_loop_of<float>(reducer) : panel_loop_of<Index>(reducer);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {
namespace {

constexpr Index max_chunk = 256;
constexpr Index max_pieces = 32;

template <Index Lines>
struct alignas(cache_line) Partials {
  std::array<std::byte, Lines * max_chunk * sizeof(double)> bytes;
};

}  // namespace

HWY_EXPORT(panel_loop);

Reduction::Reduction(Reducer reducer, const View& input, const View& output)
    : loop_(HWY_DYNAMIC_DISPATCH(panel_loop)(reducer, input.dtype)),
      dtype_(input.dtype),
      kept_(output.shape),
      reduced_(input.shape),
      reduced_strides_(input.strides) {
  for (int axis = 0; axis < kept_.rank(); ++axis) {
    if (kept_[axis] != 1) reduced_[axis] = 1;
  }
  std::array strides{input.strides, output.strides};
  merge_axes(kept_, strides, 1);
  kept_strides_ = strides[0];
  output_strides_ = strides[1];
  merge_axes(reduced_, {&reduced_strides_, 1}, 1);

  const int last = reduced_.rank() - 1;
  run_ =
      reduced_strides_[last] == 1 ? 2048 : strided_run;  // about 64 additions in a row, either way
  runs_ = ceil_divide(reduced_[last], run_);
  total_ = runs_ == 0 ? 0 : reduced_.elements() / reduced_[last] * runs_;
  // Outputs that do not share cache lines gain nothing from being worked on together.
  const bool long_rows = reduced_strides_[last] == 1 && reduced_[last] >= run_;
  chunk_ = long_rows ? 1 : max_chunk;
}

void Reduction::reduce_range(const void* input, Index kept, Index begin, Index end,
                             void* results) const {
  const int last = reduced_.rank() - 1;
  const Index element_bytes = size_of(dtype_);
  if (end - begin <= 1) {
    const Index start = begin == 0 ? 0 : begin % runs_ * run_;
    const Index outer = begin == 0 ? 0 : offset_of(begin / runs_, reduced_, reduced_strides_, last);
    const Index length = begin == end ? 0 : std::min(run_, reduced_[last] - start);
    loop_({kept, kept_strides_[kept_.rank() - 1], length, reduced_strides_[last]},
          offset_by(input, (outer + start * reduced_strides_[last]) * element_bytes), results);
    return;
  }
  Partials<2> halves;
  const Index middle = (begin + end) / 2;
  reduce_range(input, kept, begin, middle, &halves);
  reduce_range(input, kept, middle, end, offset_by(&halves, kept * element_bytes));
  loop_({kept, 1, 2, kept}, &halves, results);
}

// A long reduction is cut into pieces that threads can share.
void Reduction::reduce_chunk(const void* input, Index kept, void* results) const {
  const Index work = kept * reduced_.elements();
  if (work < 4 * parallel_work) return reduce_range(input, kept, 0, total_, results);
  const Index pieces = std::min({total_, work / parallel_work, max_pieces});
  Partials<max_pieces> partials;
  parallel_for(pieces, [&](Index piece) {
    reduce_range(input, kept, total_ * piece / pieces, total_ * (piece + 1) / pieces,
                 offset_by(&partials, piece * kept * size_of(dtype_)));
  });
  loop_({kept, 1, pieces, kept}, &partials, results);
}

void Reduction::run(const void* input, void* output) const {
  const Index outputs = kept_.elements();
  const int last = kept_.rank() - 1;
  if (outputs == 0) return;
  if (last == 0 && outputs <= chunk_ && output_strides_[0] <= 1) {
    return reduce_chunk(input, outputs, output);
  }
  const Index chunks = ceil_divide(kept_[last], chunk_);
  const Index work = std::min(chunk_, kept_[last]) * reduced_.elements() / 2;
  parallel_ranges(outputs / kept_[last] * chunks, work, [&](Index begin, Index end) {
    for (Index task = begin; task < end; ++task) {
      const Index start = task % chunks * chunk_;
      const Index kept = std::min(chunk_, kept_[last] - start);
      const auto bytes = [&](const Shape& strides) {
        return (offset_of(task / chunks, kept_, strides, last) + start * strides[last]) *
               size_of(dtype_);
      };
      const void* from = offset_by(input, bytes(kept_strides_));
      void* to = offset_by(output, bytes(output_strides_));
      if (output_strides_[last] <= 1) {
        reduce_chunk(from, kept, to);
      } else {
        Partials<1> results;
        reduce_chunk(from, kept, &results);
        patch_copy(dtype_)({1, kept, 0, 1, 0, output_strides_[last]}, &results, to);
      }
    }
  });
}

}  // namespace reel::kernels
#endif
