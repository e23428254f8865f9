// X' f(X b) for a tall X, in one pass over X: each block of rows is multiplied by b, turned into
// factors by the caller, and multiplied by those while it is still in the first-level cache.
#pragma once

#include <functional>
#include <reel/engine/shape.hpp>

namespace reel::kernels {

struct RoundTrip {
  // X is stored as [tiles, columns, rows of a tile], with zeros after its last row.
  static constexpr Index tile_bytes = 512;  // of one column
  static constexpr Index max_columns = 64;
  static constexpr Index max_block_tiles = 16;

  Index rows = 0;
  Index columns = 0;
  Index block_tiles = 1;
  Index b_stride = 1;

  // Turns one block of X b into that block of `factors`, which has an element for each row.
  using Between = std::function<void(Index block, void* products)>;
  using Kernel = void (*)(const RoundTrip& sizes, const void* x, const void* b, const void* factors,
                          void* result, const Between& between);
};

RoundTrip::Kernel round_trip(DType dtype);

}  // namespace reel::kernels
