// Sorting without a branch that depends on the data. Numbers become integer keys in the same order.
// Quicksort cuts long runs of keys a vector at a time, and short runs go through a sorting network
// side by side, one in each lane.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/ordering.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/sort.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

constexpr Index longest_network = 48;
using Network = std::vector<std::array<std::uint8_t, 2>>;  // the pairs to put in order

// Batcher's merge exchange (Knuth, The Art of Computer Programming, algorithm 5.2.2 M).
Network merge_exchange(unsigned length) {
  Network pairs;
  const unsigned top = std::bit_ceil(length) / 2;
  for (unsigned p = top; p > 0; p /= 2) {
    for (unsigned q = top, r = 0, distance = p; distance > 0; distance = q - p, q /= 2, r = p) {
      for (unsigned i = 0; i + distance < length; ++i) {
        if ((i & p) != r) continue;
        pairs.push_back({static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(i + distance)});
      }
    }
  }
  return pairs;
}

const Network& network_for(Index length) {
  static const auto networks = [] {
    std::array<Network, longest_network + 1> all;
    for (unsigned i = 0; i < all.size(); ++i) all[i] = merge_exchange(i);
    return all;
  }();
  return networks[length];
}

// Moves the chosen lanes to the front. Below 16 lanes Highway's Compress uses a table too, but g++
// copies that one to the stack at every call.
template <class Key>
HWY_INLINE Vector<Key> compress(Vector<Key> keys, hn::Mask<Tag<Key>> chosen) {
  if constexpr (lanes<Key> > 8) {
    return hn::Compress(keys, chosen);
  } else {
    alignas(cache_line) static constexpr auto orders = [] {
      std::array<std::array<Key, lanes<Key>>, 1 << lanes<Key>> table{};
      for (std::size_t bits = 0; bits < table.size(); ++bits) {
        for (int lane = 0, count = 0; lane < lanes<Key>; ++lane) {
          if ((bits >> lane & 1) != 0) table[bits][count++] = lane;
        }
      }
      return table;
    }();
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(Tag<Key>(), chosen, bits.data());
    return hn::TableLookupLanes(keys, hn::SetTableIndices(Tag<Key>(), orders[bits[0]].data()));
  }
}

// Runs that were added are sorted by the time that `finish` returns.
template <class Key>
class Sorter {
 public:
  // `spare` has room for `count` keys. Past `depth` cuts, the pivots have been too unlucky.
  void add(Key* keys, Key* spare, Index count, int depth = 64) {
    if (count <= longest_network) {
      if (count > 1) waiting_[waiting_count_++] = {keys, static_cast<std::size_t>(count)};
      if (waiting_count_ == lanes<Key>) finish();
      return;
    }
    if (depth == 0) return std::sort(keys, keys + count);
    const Key pivot = pivot_of(keys, count);
    Index cut = partition(keys, spare, count, pivot);
    if (cut == 0) {  // the pivot is the least, so the keys that equal it are done
      if (pivot == highest) return;
      cut = partition(keys, spare, count, pivot + 1);
    } else if (count >= parallel_work / 2 && available_threads() > 1) {
      return parallel_for(2, [&](Index side) {
        Sorter own;
        own.add(keys + side * cut, spare + side * cut, side == 0 ? cut : count - cut, depth - 1);
        own.finish();
      });
    } else {
      add(keys, spare, cut, depth - 1);
    }
    add(keys + cut, spare + cut, count - cut, depth - 1);
  }

  void finish() {
    const auto runs = std::span(waiting_).first(std::exchange(waiting_count_, 0));
    Index length = 0;
    for (const std::span<Key> run : runs) length = std::max(length, std::ssize(run));
    alignas(cache_line) std::array<std::array<Key, lanes<Key>>, longest_network> table;
    for (Index i = 0; i < length; ++i) store(splat(highest), table[i].data());
    for (std::size_t lane = 0; lane < runs.size(); ++lane) {
      for (Index i = 0; const Key key : runs[lane]) table[i++][lane] = key;
    }
    for (const auto [first, second] : network_for(length)) {
      const Vector<Key> a = load(table[first].data());
      const Vector<Key> b = load(table[second].data());
      store(hn::Min(a, b), table[first].data());
      store(hn::Max(a, b), table[second].data());
    }
    for (std::size_t lane = 0; lane < runs.size(); ++lane) {
      for (Index i = 0; Key & key : runs[lane]) key = table[i++][lane];
    }
  }

 private:
  static constexpr Key highest = std::numeric_limits<Key>::max();

  // The median of three medians, and so on, of keys that are spread over the run.
  static Key pivot_of(const Key* keys, Index count) {
    const Index third = count / 3;
    if (count < 16) return keys[count / 2];
    const auto part = [&](Index i) { return pivot_of(keys + i * third, third / 4); };
    const Key a = part(0), b = part(1), c = part(2);
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  }

  // Puts the keys below the pivot first, and returns their number. No store passes what was read.
  static Index partition(Key* keys, Key* spare, Index count, Key pivot) {
    Index below = 0;
    Index i = 0;
    for (; i + lanes<Key> <= count; i += lanes<Key>) {
      const Vector<Key> part = load(keys + i);
      const auto is_below = hn::Lt(part, splat(pivot));
      store(compress<Key>(part, is_below), keys + below);
      store(compress<Key>(part, hn::Not(is_below)), spare + i - below);
      below += static_cast<Index>(hn::CountTrue(Tag<Key>(), is_below));
    }
    for (; i < count; ++i) {
      const Key key = keys[below] = spare[i - below] = keys[i];
      below += key < pivot ? 1 : 0;
    }
    std::copy_n(spare, count - below, keys + below);
    return below;
  }

  std::array<std::span<Key>, lanes<Key>> waiting_;
  Index waiting_count_ = 0;
};

template <class T>
using KeyOf = std::conditional_t<std::is_same_v<T, float>, std::int32_t, Index>;

// A float's bits are in its order, once those of a negative one are flipped. Flipping undoes
// itself.
template <class Key>
HWY_INLINE Key flipped(Key bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Key>::max() : bits;
}

template <class T>
HWY_INLINE KeyOf<T> key_of(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return flipped(
        std::bit_cast<KeyOf<T>>(std::isnan(x) ? std::numeric_limits<T>::quiet_NaN() : x));
  } else {
    return x;
  }
}

template <class T>
HWY_INLINE T value_of(KeyOf<T> key) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(flipped(key));
  } else {
    return static_cast<T>(key);
  }
}

// A few lines that are sorted together.
struct Lines {
  // Calls visit(the line's place in a buffer of keys, its place in the tensor).
  template <class Visit>
  HWY_INLINE void for_each(const Visit& visit) const {
    Index across = first % parts.inner;
    Index start = first / parts.inner * parts.length * parts.inner;
    for (Index line = 0; line < count; ++line) {
      visit(line * parts.length, start + across);
      if (++across < parts.inner) continue;
      across = 0;
      start += parts.length * parts.inner;
    }
  }

  AroundAxis parts;
  Index first, count;
};

template <class T>
void sort_values(const Lines& lines, const T* x, T* sorted, KeyOf<T>* keys, KeyOf<T>* spare) {
  const Index length = lines.parts.length;
  const Index step = lines.parts.inner;
  lines.for_each([&](Index at, Index start) HWY_ATTR {
    for (Index i = 0; i < length; ++i) keys[at + i] = key_of(x[start + i * step]);
  });
  Sorter<KeyOf<T>> sorter;
  lines.for_each([&](Index at, Index /*start*/) HWY_ATTR { sorter.add(keys + at, spare, length); });
  sorter.finish();
  lines.for_each([&](Index at, Index start) HWY_ATTR {
    for (Index i = 0; i < length; ++i) sorted[start + i * step] = value_of<T>(keys[at + i]);
  });
}

// An entry has a position in its low bits, which keeps ties in order, and above them as many bits
// of that element's key as fit. Entries that tie on those are sorted again by the next bits.
template <class T>
void sort_positions(const Lines& lines, const T* x, Index* order, Index* entries, Index* spare) {
  constexpr int key_bits = 8 * sizeof(KeyOf<T>);
  const Index length = lines.parts.length;
  const Index step = lines.parts.inner;
  const int position_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length)));
  const Index mask = (Index{1} << position_bits) - 1;
  const auto entry = [&](const T* line, Index position, int used) HWY_ATTR {
    const Index key = key_of(static_cast<T>(line[position * step] + 0));  // -0 ties with 0
    const Index sign = used == 0 ? 0 : std::numeric_limits<Index>::min();
    return (((key << (64 - key_bits + used)) ^ sign) & ~mask) | position;
  };
  Sorter<Index> sorter;
  const auto break_ties = [&](const auto& self, const T* line, Index* run, Index* end, int used)
                              HWY_ATTR -> void {
    for (Index* next = run; used < key_bits && run < end; run = next) {
      for (++next; next < end && (*next | mask) == (*run | mask);) ++next;
      if (next - run == 1) continue;
      for (Index& tied : std::span(run, next)) tied = entry(line, tied & mask, used);
      if (!std::is_sorted(run, next)) {
        sorter.add(run, spare, next - run);
        sorter.finish();
      }
      self(self, line, run, next, used + 64 - position_bits);
    }
  };
  lines.for_each([&](Index at, Index start) HWY_ATTR {
    for (Index i = 0; i < length; ++i) entries[at + i] = entry(x + start, i, 0);
    sorter.add(entries + at, spare, length);
  });
  sorter.finish();
  lines.for_each([&](Index at, Index start) HWY_ATTR {
    break_ties(break_ties, x + start, entries + at, entries + at + length, 64 - position_bits);
    for (Index i = 0; i < length; ++i) order[start + i * step] = entries[at + i] & mask;
  });
}

template <class Key, class T, class Result>
void for_all_lines(const AroundAxis& parts, const T* x, Result* results,
                   void (*sort)(const Lines&, const T*, Result*, Key*, Key*)) {
  const Index together = ceil_divide(4096, parts.length);
  parallel_ranges(parts.outer * parts.inner, 8 * parts.length, [&](Index begin, Index end) {
    const Index room = std::min(together, end - begin) * parts.length;
    const auto storage = allocate_storage((room + parts.length) * Index{sizeof(Key)});
    Key* keys = static_cast<Key*>(storage.get());
    for (Index first = begin; first < end; first += together) {
      sort({parts, first, std::min(together, end - first)}, x, results, keys, keys + room);
    }
  });
}

}  // namespace

void sort_lines(const View& input, int axis, bool positions, const View& output) {
  if (input.shape.elements() == 0) return;
  const AroundAxis parts = around_axis(input.shape, axis);
  with_type(input.dtype, [&]<class T>(T) {
    if (positions)
      return for_all_lines(parts, input.as<T>(), output.as<Index>(), sort_positions<T>);
    for_all_lines(parts, input.as<T>(), output.as<T>(), sort_values<T>);
  });
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(sort_lines);

void sort(const View& input, int axis, const View& output) {
  HWY_DYNAMIC_DISPATCH(sort_lines)(input, axis, false, output);
}

void argsort(const View& input, int axis, const View& output) {
  HWY_DYNAMIC_DISPATCH(sort_lines)(input, axis, true, output);
}

}  // namespace reel::kernels
#endif
