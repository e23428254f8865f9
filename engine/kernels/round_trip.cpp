// The way back for one block shares its loop with the way out for the next. So the arithmetic on
// cached rows is done while new rows are still arriving.
#include <algorithm>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/round_trip.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/round_trip.cpp"
#include <hwy/foreach_target.h>

#include <reel/engine/kernels/simd-inl.hpp>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {
namespace {

constexpr int width = HWY_TARGET == HWY_AVX3 ? 8 : 4;  // vectors of products, and of factors

template <class T>
struct Trip {
  static constexpr Index tile_rows = RoundTrip::tile_bytes / sizeof(T);
  static constexpr Index most_rows = RoundTrip::max_block_tiles * tile_rows;

  alignas(cache_line) std::array<T, most_rows> products;
  alignas(cache_line) std::array<T, RoundTrip::max_columns * lanes<T>> totals;  // lane by lane
  std::array<T, RoundTrip::max_columns> b;
  Index columns;

  // totals += back' factors, and products = out b for the tile at `place` in its block.
  template <bool Back, bool Out>
  HWY_INLINE void pass(const T* back, const T* factors, const T* out, Index place) {
    for (Index row = 0; row < tile_rows; row += width * lanes<T>) {
      const Index first = place * tile_rows + row;
      std::array<Vector<T>, width> own, sums;
      REEL_UNROLL
      for (int v = 0; v < width; ++v) {
        sums[v] = splat(T{0});
        own[v] = Back ? load(factors + row + v * lanes<T>) : sums[v];
      }
      for (Index column = 0, count = columns; column < count; ++column) {
        std::array total{load(&totals[column * lanes<T>]), splat(T{0})};
        const Vector<T> weight = splat(b[column]);
        REEL_UNROLL
        for (int v = 0; v < width; ++v) {
          const Index at = column * tile_rows + row + v * lanes<T>;
          if constexpr (Out) sums[v] = hn::MulAdd(load(out + at), weight, sums[v]);
          if constexpr (Back) total[v % 2] = hn::MulAdd(load(back + at), own[v], total[v % 2]);
        }
        if constexpr (Back) store(hn::Add(total[0], total[1]), &totals[column * lanes<T>]);
      }
      REEL_UNROLL
      for (int v = 0; Out && v < width; ++v) store(sums[v], &products[first + v * lanes<T>]);
    }
  }
};

template <class T>
void run(const RoundTrip& sizes, const void* x, const void* b, const void* factors, void* result,
         const RoundTrip::Between& between) {
  constexpr Index tile_rows = Trip<T>::tile_rows;
  const auto [rows, columns, block_tiles, b_stride] = sizes;
  const Index tiles = ceil_divide(rows, tile_rows);
  Trip<T> trip;
  trip.columns = columns;
  for (Index column = 0; column < columns; ++column) {
    trip.b[column] = static_cast<const T*>(b)[column * b_stride];
    store(splat(T{0}), &trip.totals[column * lanes<T>]);
  }
  const Index tile_size = columns * tile_rows;
  const auto tile = [&](Index t) { return static_cast<const T*>(x) + t * tile_size; };
  for (Index t = 0; t < std::min(block_tiles, tiles); ++t) {
    trip.template pass<false, true>(nullptr, nullptr, tile(t), t);
  }
  for (Index block = 0, t = 0; t < tiles; ++block) {
    between(block, trip.products.data());
    for (Index place = 0; place < block_tiles && t < tiles; ++place, ++t) {
      const T* own = static_cast<const T*>(factors) + t * tile_rows;
      if (t + block_tiles < tiles) {
        trip.template pass<true, true>(tile(t), own, tile(t + block_tiles), place);
      } else {
        alignas(cache_line) std::array<T, tile_rows> padded{};
        std::copy_n(own, std::min(tile_rows, rows - t * tile_rows), padded.data());
        trip.template pass<true, false>(tile(t), padded.data(), nullptr, place);
      }
    }
  }
  for (Index column = 0; column < columns; ++column) {
    static_cast<T*>(result)[column] =
        hn::GetLane(hn::SumOfLanes(Tag<T>(), load(&trip.totals[column * lanes<T>])));
  }
}

}  // namespace

RoundTrip::Kernel round_trip_for(DType dtype) {
  return dtype == DType::float32 ? run<float> : run<double>;
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

HWY_EXPORT(round_trip_for);
RoundTrip::Kernel round_trip(DType dtype) { return HWY_DYNAMIC_DISPATCH(round_trip_for)(dtype); }

}  // namespace reel::kernels
#endif
