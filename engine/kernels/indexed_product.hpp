// A matrix product on one thread, whose operands are found through tables of offsets:
//
//   c[row.target + j] = addend[j] + sum of a[row.source + term.source] b[term.target + j]
//
// The patches of an image are such a matrix, so a convolution never has to copy them out.
#pragma once

#include <reel/engine/shape.hpp>
#include <span>

namespace reel::kernels {

struct Link {
  Index source;  // in elements
  Index target;
};

struct IndexedProduct {
  std::span<const Link> rows, terms;
  Index columns;
  bool is_paired;  // whether the terms come in twos whose sources are adjacent
  const void* a;
  const void* b;
  const void* addend;  // one row, or null
  void* c;
};

// Each element's bits depend on the terms only, so threads may cut the rows as they like.
using IndexedKernel = void (*)(const IndexedProduct& product);
IndexedKernel indexed_product(DType dtype);

constexpr Index indexed_row_multiple = 18;  // a whole number of register tiles on every target

}  // namespace reel::kernels
