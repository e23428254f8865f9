// Reading and adding at positions given by a tensor of indices, along one axis.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

// picked[..., i, ...] = table[..., indices[..., i, ...], ...]. `indices` broadcasts to `picked`,
// and all may have any strides. Negative indices count from the end; others out of range throw.
void gather(const View& table, const View& indices, int axis, const View& picked);

// The reverse: `table` becomes the sum of what was picked from each position.
void scatter_add(const View& picked, const View& indices, int axis, const View& table);

// The largest in place of the sum, for floats: NaN if there is one, and -infinity if there is none.
void scatter_max(const View& picked, const View& indices, int axis, const View& table);

}  // namespace reel::kernels
