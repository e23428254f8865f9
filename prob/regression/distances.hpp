#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

// result[i, j] = |a[i] - b[j]|^2 for the rows of two matrices. It is exactly 0 for equal rows,
// keeps its digits far from the origin, and needs no [i, j, column] array.
Tensor squared_distances(const Tensor& a, const Tensor& b);

}  // namespace reel::prob
