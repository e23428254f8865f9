// The first and second moments of a tall matrix in one pass, with no copy of it.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

// With z = [x - shift, 1], a column of ones appended, the output is z'z: the sums of products,
// bordered by the sums and the count. `x` is dense, of either float dtype. `shift` [width] and the
// output [width + 1, width + 1] are dense float64.
void scatter_matrix(const View& x, const View& shift, const View& output);

}  // namespace reel::kernels
