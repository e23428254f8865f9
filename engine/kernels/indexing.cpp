#include <algorithm>
#include <cmath>
#include <limits>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/indexing.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/indexing.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// What happens to a pair of elements, one in the table and one picked. `of` gives the new
// value of the side that is written, for numbers or for vectors.
struct Pick {
  static constexpr std::string_view name = "gather";
  template <class V>
  static HWY_INLINE V of(V entry, V /*element*/) {
    return entry;
  }
};

struct Add {
  static constexpr std::string_view name = "scatter_add";
  template <class V>
  static HWY_INLINE V of(V entry, V element) {
    return entry + element;
  }
};

struct Raise {
  static constexpr std::string_view name = "scatter_max";
  template <class V>
  static HWY_INLINE V of(V entry, V element) {
    if constexpr (std::is_arithmetic_v<V>) {
      const bool is_nan = std::isnan(element);
      return ((element > entry) | is_nan) ? element : entry;
    } else {
      return hn::IfThenElse(hn::Or(hn::Gt(element, entry), hn::Not(hn::Eq(element, element))),
                            element, entry);
    }
  }
};

template <class Rule, class T>
HWY_INLINE void meet(T* entry, T* element) {
  if constexpr (std::is_same_v<Rule, Pick>) {
    *element = *entry;  // the element has no value yet, so it must not be read
  } else {
    *entry = Rule::of(*entry, *element);
  }
}

// Dense rows. What is left over goes in halves, as a masked access would wait for the store before.
template <class Rule, class T, Index Lanes>
HWY_INLINE void meet_rows(T* entries, T* elements, Index count) {
  if constexpr (Lanes == 1) {
    for (Index i = 0; i < count; ++i) meet<Rule>(entries + i, elements + i);
  } else {
    const hn::CappedTag<T, Lanes> tag;
    for (; count >= Lanes; count -= Lanes, entries += Lanes, elements += Lanes) {
      hn::StoreU(Rule::of(hn::LoadU(tag, entries), hn::LoadU(tag, elements)), tag,
                 std::is_same_v<Rule, Pick> ? elements : entries);
    }
    meet_rows<Rule, T, Lanes / 2>(entries, elements, count);
  }
}

// The last two axes of an operand.
template <class T>
struct Walk {
  T* data;
  Index line_step, step;
};

struct Lookup {
  HWY_INLINE Index offset(std::string_view operation, Index index) const {
    const Index place = index < 0 ? index + length : index;
    if (HWY_UNLIKELY(static_cast<std::size_t>(place) >= static_cast<std::size_t>(length))) {
      refuse(operation, index, axis, length);
    }
    return place * stride;
  }
  [[noreturn]] HWY_NOINLINE static void refuse(std::string_view operation, Index index, int axis,
                                               Index length) {
    fail(operation, "index {} is outside axis {}, of length {}.", index, axis, length);
  }

  int axis;
  Index length, stride;
};

template <class Rule, class T>
void meet_lines(Index lines, Index width, Lookup lookup, Walk<T> picked, Walk<const Index> indices,
                Walk<T> table) {
  constexpr Index widest =
      std::is_same_v<T, bool> ? 1 : lanes<std::conditional_t<sizeof(T) == 4, float, double>>;
  const bool whole_rows = indices.step == 0 && picked.step == 1 && table.step == 1;
  for (Index line = 0; line < lines; ++line) {
    T* elements = picked.data + line * picked.line_step;
    const Index* index = indices.data + line * indices.line_step;
    T* entries = table.data + line * table.line_step;
    if (whole_rows) {
      // Rows are picked at random, so the processor cannot guess.
      const Index ahead = line + 32 < lines ? index[32 * indices.line_step] : -1;
      if (ahead >= 0 && ahead < lookup.length) __builtin_prefetch(entries + ahead * lookup.stride);
      meet_rows<Rule, T, widest>(entries + lookup.offset(Rule::name, *index), elements, width);
      continue;
    }
    for (Index i = 0; i < width; ++i) {
      meet<Rule>(entries + lookup.offset(Rule::name, index[i * indices.step]) + i * table.step,
                 elements + i * picked.step);
    }
  }
}

template <class Rule, class T>
void meet_all(const View& table, const View& indices, int axis, const View& picked) {
  if (picked.shape.elements() == 0) return;
  Shape shape = picked.shape;
  std::array strides{picked.strides, broadcast_strides(indices, shape),
                     table.strides.with(axis, 0)};
  merge_axes(shape, strides, 2);
  const int last = shape.rank() - 1;
  const int line = last - 1;
  const Lookup lookup{axis, table.shape[axis], table.strides[axis]};
  // Threads may share a scatter only if no two lines can reach the same entry.
  const bool may_share =
      std::is_same_v<Rule, Pick> || std::count(strides[2].begin(), strides[2].end() - 1, 0) == 0;
  const Index lines = shape.elements() / shape[last];
  parallel_ranges(lines, may_share ? shape[last] + 4 : 0, [&](Index begin, Index end) {
    for (Index count = 0; begin < end; begin += count) {
      count = std::min(end - begin, shape[line] - begin % shape[line]);
      const auto walk = [&]<class U>(U* data, const Shape& own) {
        return Walk<U>{data + offset_of(begin, shape, own, last), own[line], own[last]};
      };
      meet_lines<Rule>(count, shape[last], lookup, walk(picked.as<T>(), strides[0]),
                       walk(static_cast<const Index*>(indices.as<Index>()), strides[1]),
                       walk(table.as<T>(), strides[2]));
    }
  });
}

}  // namespace

void pick_all(const View& table, const View& indices, int axis, const View& picked) {
  with_type(table.dtype, [&]<class T>(T) { meet_all<Pick, T>(table, indices, axis, picked); });
}

void add_all(const View& table, const View& indices, int axis, const View& picked) {
  with_type(table.dtype, [&]<class T>(T) { meet_all<Add, T>(table, indices, axis, picked); });
}

void raise_all(const View& table, const View& indices, int axis, const View& picked) {
  const bool single = table.dtype == DType::float32;
  (single ? meet_all<Raise, float> : meet_all<Raise, double>)(table, indices, axis, picked);
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(pick_all);
HWY_EXPORT(add_all);
HWY_EXPORT(raise_all);

void gather(const View& table, const View& indices, int axis, const View& picked) {
  HWY_DYNAMIC_DISPATCH(pick_all)(table, indices, axis, picked);
}

void scatter_add(const View& picked, const View& indices, int axis, const View& table) {
  fill_with_zeros(table);
  HWY_DYNAMIC_DISPATCH(add_all)(table, indices, axis, picked);
}

void scatter_max(const View& picked, const View& indices, int axis, const View& table) {
  with_type(table.dtype, [&]<class T>(T) {
    T lowest = -std::numeric_limits<T>::infinity();
    copy(dense_view({table.dtype, {}}, &lowest), table);
  });
  HWY_DYNAMIC_DISPATCH(raise_all)(table, indices, axis, picked);
}

}  // namespace reel::kernels
#endif
