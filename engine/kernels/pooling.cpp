// A table lists the pixels under each window of one image, and the channels lie along the lanes.
#include <algorithm>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/pooling.hpp>
#include <reel/engine/kernels/threads.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/pooling.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

#ifndef REEL_POOLING_TABLE
#define REEL_POOLING_TABLE
namespace reel::kernels {
namespace {

struct Windows {
  PooledVector<Index> offsets;  // [positions, taps]: of a pixel in the image, or -1 in the padding
  Index positions = 1;
  Index taps = 1;
  Index channels = 0;
  Index image_size = 0;
  bool is_partition = true;  // each pixel is in just one window
};

// For one image.
using PoolingLoop = void (*)(const Windows& windows, void* image, void* pooled, void* choices);

}  // namespace
}  // namespace reel::kernels
#endif

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

// One vector of channels, or the last few.
template <class T, bool Ragged>
struct Channels {
  Index count;
  HWY_INLINE Vector<T> read(const T* from) const {
    return Ragged ? load_first(from, count) : load(from);
  }
  HWY_INLINE void write(Vector<T> vector, T* to) const {
    Ragged ? store_first(vector, to, count) : store(vector, to);
  }
};

template <Pooling Kind, class T, bool Ragged>
HWY_INLINE void pool_window(std::span<const Index> offsets, Channels<T, Ragged> channels, T* image,
                            T* pooled, T* choices, bool is_partition) {
  Vector<T> tap = splat(T{-1});
  Vector<T> choice = Kind != Pooling::max && choices ? channels.read(choices) : tap;
  Vector<T> value = Kind == Pooling::spread ? channels.read(pooled) : splat(T{0});
  const auto chosen = [&](Vector<T> x) HWY_ATTR {
    return choices ? hn::IfThenElseZero(hn::Eq(choice, tap), x) : x;
  };
  for (bool first = true; const Index offset : offsets) {
    tap = hn::Add(tap, splat(T{1}));
    if (offset < 0) continue;
    T* const pixel = image + offset;
    if constexpr (Kind == Pooling::max) {
      const Vector<T> x = channels.read(pixel);
      const auto wins = hn::Or(hn::Gt(x, value), hn::Not(hn::Eq(x, x)));
      value = first ? x : hn::IfThenElse(wins, x, value);
      choice = first ? tap : hn::IfThenElse(wins, tap, choice);
      first = false;
    } else if constexpr (Kind == Pooling::collect) {
      value = hn::Add(value, chosen(channels.read(pixel)));
    } else {
      const Vector<T> share = chosen(value);
      channels.write(is_partition ? share : hn::Add(channels.read(pixel), share), pixel);
    }
  }
  if constexpr (Kind != Pooling::spread) channels.write(value, pooled);
  if constexpr (Kind == Pooling::max) channels.write(choice, choices);
}

template <Pooling Kind, class T>
void pool_image(const Windows& windows, void* image_data, void* pooled_data, void* choice_data) {
  T* const image = static_cast<T*>(image_data);
  const Index channels = windows.channels;
  const Index taps = windows.taps;
  const bool is_partition = windows.is_partition;
  if (Kind == Pooling::spread && !is_partition) std::fill_n(image, windows.image_size, T{0});
  Index at = 0;
  for (const Index *next = windows.offsets.data(), *end = next + windows.offsets.size();
       next != end; next += taps, at += channels) {
    const auto pool = [&](Index channel, auto some) HWY_ATTR {
      pool_window<Kind>(
          {next, next + taps}, some, image + channel, static_cast<T*>(pooled_data) + at + channel,
          choice_data ? static_cast<T*>(choice_data) + at + channel : nullptr, is_partition);
    };
    Index channel = 0;
    for (; channel + lanes<T> <= channels; channel += lanes<T>) pool(channel, Channels<T, false>{});
    if (channel < channels) pool(channel, Channels<T, true>{channels - channel});
  }
}

template <class T>
PoolingLoop pooling_loop_of(Pooling kind) {
  if (kind == Pooling::max) return pool_image<Pooling::max, T>;
  return kind == Pooling::collect ? pool_image<Pooling::collect, T>
                                  : pool_image<Pooling::spread, T>;
}

PoolingLoop pooling_loop(Pooling kind, DType dtype) {
  return dtype == DType::float32 ? pooling_loop_of<float>(kind) : pooling_loop_of<double>(kind);
}

}  // namespace
}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {
namespace {

Windows list_windows(const Sliding& window, const Shape& image, const Shape& pooled) {
  Windows all{.offsets = {0}, .channels = image[image.rank() - 1]};
  all.image_size = image.without(0).elements();
  for (int axis = 0; axis < window.rank(); ++axis) {
    const Index length = image[axis + 1];
    const Index positions = pooled[axis + 1];
    const Index taps = window.size[axis];
    PooledVector<Index> longer;
    longer.reserve(all.offsets.size() * positions * taps);
    for (Index position = 0; position < all.positions * positions; ++position) {
      for (Index outer :
           std::span(all.offsets).subspan(position / positions * all.taps, all.taps)) {
        for (Index tap = 0; tap < taps; ++tap) {
          const Index own = window.element(axis, position % positions, tap);
          const bool inside = outer >= 0 && own >= 0 && own < length;
          longer.push_back(inside ? outer * length + own * all.channels : -1);
        }
      }
    }
    all.offsets = std::move(longer);
    all.positions *= positions;
    all.taps *= taps;
    all.is_partition &= window.stride[axis] == taps && window.dilation[axis] == 1 &&
                        window.element(axis, positions, 0) >= length;
  }
  return all;
}

}  // namespace

HWY_EXPORT(pooling_loop);

BoundKernel bind_pooling(Pooling kind, const Sliding& window, std::span<const View> inputs,
                         std::span<const View> outputs) {
  const bool spreads = kind == Pooling::spread;
  const Type image = spreads ? outputs[0] : inputs[0];
  const Type pooled = spreads ? inputs[0] : outputs[0];
  const std::size_t result = inputs.size();  // these are positions in `data`
  const std::size_t choices = kind == Pooling::max ? 2 : inputs.size() - 1;
  return {[=, loop = HWY_DYNAMIC_DISPATCH(pooling_loop)(kind, image.dtype),
           windows = list_windows(window, image.shape, pooled.shape)](void* const* data) {
    const Index image_bytes = windows.image_size * size_of(image.dtype);
    const Index pooled_bytes = windows.positions * windows.channels * size_of(image.dtype);
    parallel_ranges(image.shape[0], windows.image_size, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        loop(windows, offset_by(data[spreads ? result : 0], row * image_bytes),
             offset_by(data[spreads ? 0 : result], row * pooled_bytes),
             choices > 0 ? offset_by(data[choices], row * pooled_bytes) : nullptr);
      }
    });
  }};
}

}  // namespace reel::kernels
#endif
