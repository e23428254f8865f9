// Two passes that vectorise beat one that branches: find each maximum, then where it first occurs.
// Minima are found in the same way.
#include <algorithm>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/ordering.hpp>
#include <reel/engine/kernels/reduce.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/argmax.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// If there is a NaN the maximum is one, and equals nothing.
template <class T>
HWY_INLINE auto matches(Vector<T> values, Vector<T> maxima) {
  return hn::Or(hn::Eq(values, maxima), hn::Not(hn::Eq(values, values)));
}

template <class T>
HWY_INLINE Index find_along(const T* values, Index length, T maximum) {
  for (Index i = 0;; i += lanes<T>) {
    const Vector<T> part = load_first(values + i, std::min(lanes<T>, length - i));
    const auto lane = hn::FindFirstTrue(Tag<T>(), matches<T>(part, splat(maximum)));
    if (lane >= 0) return i + lane;
  }
}

// Up to a vector of neighbouring lines. Each is dropped from the search once it has been found.
template <class T>
HWY_INLINE void find_across(const T* values, Index step, Index count, const T* maxima,
                            Index* found) {
  const Vector<T> wanted = load_first(maxima, count);
  auto open = hn::FirstN(Tag<T>(), count);
  for (Index i = 0; !hn::AllFalse(Tag<T>(), open); ++i) {
    auto hits = hn::And(open, matches<T>(load_first(values + i * step, count), wanted));
    if (hn::AllFalse(Tag<T>(), hits)) continue;
    open = hn::AndNot(hits, open);
    for (Index lane = 0; (lane = hn::FindFirstTrue(Tag<T>(), hits)) >= 0;) {
      found[lane] = i;
      hits = hn::AndNot(hn::FirstN(Tag<T>(), lane + 1), hits);
    }
  }
}

// Task t is line t if lines are dense, and otherwise the t-th vector of neighbouring lines.
template <class T>
void find_in_tasks(const AroundAxis& parts, const T* values, const T* maxima, Index* found,
                   Index begin, Index end) {
  const auto [outer, length, inner] = parts;
  const Index vectors = (inner + lanes<T> - 1) / lanes<T>;
  for (Index task = begin; task < end; ++task) {
    if (inner == 1) {
      found[task] = find_along(values + task * length, length, maxima[task]);
      continue;
    }
    const Index first = task % vectors * lanes<T>;
    const Index line = task / vectors * inner + first;
    find_across(values + task / vectors * length * inner + first, inner,
                std::min(lanes<T>, inner - first), maxima + line, found + line);
  }
}

template <class T>
void find_all(const AroundAxis& parts, const View& input, const void* maxima, Index* found) {
  const Index tasks = parts.outer * ((parts.inner + lanes<T> - 1) / lanes<T>);
  parallel_ranges(
      tasks, parts.length * std::min(parts.inner, Index{4}), [&](Index begin, Index end) {
        find_in_tasks(parts, input.as<T>(), static_cast<const T*>(maxima), found, begin, end);
      });
}

}  // namespace

void find_maxima(const AroundAxis& parts, const View& input, const void* maxima, Index* found) {
  if (input.dtype == DType::float64) return find_all<double>(parts, input, maxima, found);
  if (input.dtype == DType::float32) return find_all<float>(parts, input, maxima, found);
  find_all<Index>(parts, input, maxima, found);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <reel/engine/kernels/memory.hpp>

namespace reel::kernels {

HWY_EXPORT(find_maxima);

void find_extreme(Reducer extreme, const View& input, int axis, const View& output) {
  const View layout = dense_view({input.dtype, output.shape}, nullptr);
  const std::shared_ptr<void> maxima = allocate_storage(layout.bytes());
  Reduction(extreme, input, layout).run(input.data, maxima.get());
  HWY_DYNAMIC_DISPATCH(find_maxima)(around_axis(input.shape, axis), input, maxima.get(),
                                    output.as<Index>());
}

}  // namespace reel::kernels
#endif
