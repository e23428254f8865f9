#include <algorithm>
#include <cmath>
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
  static HWY_INLINE T combine(T a, T b) { return a + b; }
  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) { return hn::Add(a, b); }
  static HWY_INLINE T across(Vector<T> v) { return hn::GetLane(hn::SumOfLanes(Tag<T>(), v)); }
};

// A NaN on either side wins.
template <class T>
struct Max {
  static constexpr T neutral = std::is_integral_v<T> ? std::numeric_limits<T>::lowest()
                                                     : -std::numeric_limits<T>::infinity();
  static HWY_INLINE T combine(T a, T b) { return a > b || std::isnan(a) ? a : b; }
  static HWY_INLINE Vector<T> combine(Vector<T> a, Vector<T> b) {
    return hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::Not(hn::Eq(a, a))), a, b);
  }
  static HWY_INLINE T across(Vector<T> v) {
    if (!hn::AllTrue(Tag<T>(), hn::Eq(v, v))) return std::numeric_limits<T>::quiet_NaN();
    return hn::GetLane(hn::MaxOfLanes(Tag<T>(), v));
  }
};

// One result from a dense run. Four totals hide the latency of an addition.
template <class R, class T>
HWY_INLINE T reduce_along(const T* x, Index length) {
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
  if (const Index rest = length - i; rest > 0) {
    total = R::combine(
        total, hn::IfThenElse(hn::FirstN(Tag<T>(), rest), load_first(x + i, rest), neutral));
  }
  return R::across(total);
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

template <template <class> class Rule, class T>
void reduce_panel(const Reduction::Panel& given, const void* input, void* output) {
  using R = Rule<T>;
  const Reduction::Panel panel = given;  // a copy, so that the stores cannot alias it
  const T* x = static_cast<const T*>(input);
  T* results = static_cast<T*>(output);
  if (panel.step == 1 && panel.length > 3) {
    for (Index i = 0; i < panel.kept; ++i) {
      results[i] = reduce_along<R>(x + i * panel.kept_step, panel.length);
    }
  } else if (panel.kept_step == 1) {
    const Index done =
        reduce_across<1, R>(panel, reduce_across<4, R>(panel, 0, x, results), x, results);
    if (const Index rest = panel.kept - done; rest > 0) {
      Vector<T> total = splat(R::neutral);
      for (Index j = 0; j < panel.length; ++j) {
        total = R::combine(total, load_first(x + j * panel.step + done, rest));
      }
      store_first(total, results + done, rest);
    }
  } else {
    for (Index i = 0; i < panel.kept; ++i) {
      T total = R::neutral;
      for (Index j = 0; j < panel.length; ++j) {
        total = R::combine(total, x[i * panel.kept_step + j * panel.step]);
      }
      results[i] = total;
    }
  }
}

template <class T>
Reduction::PanelLoop panel_loop_of(Reducer reducer) {
  return reducer == Reducer::sum ? reduce_panel<Sum, T> : reduce_panel<Max, T>;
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
  run_ = reduced_strides_[last] == 1 ? 2048 : 64;  // about 64 additions in a row, either way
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
