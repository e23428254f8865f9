// Ways to take some of the rows at a time.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

// The int64 positions at which a bool vector is true, for `gather`.
Tensor positions_where(const Tensor& flags);

// Consecutive slices of x. The last may be shorter, and there is one even if x has no rows.
Tensors row_blocks(const Tensor& x, Index rows);

}  // namespace reel::prob
