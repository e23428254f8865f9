// Parts of a matrix. Like all of linalg, these treat any leading axes as a batch.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

Tensor diagonal(const Tensor& a);              // [..., n, n] to [..., n]
Tensor diagonal_matrix(const Tensor& values);  // and back, with zeros elsewhere
Tensor trace(const Tensor& a);

// Keep the entries with column - row <= offset, or >= offset, and zero the rest.
Tensor lower_triangle(const Tensor& a, Index offset = 0);
Tensor upper_triangle(const Tensor& a, Index offset = 0);

Tensor symmetric_part(const Tensor& a);  // (A + A') / 2

}  // namespace reel::linalg
