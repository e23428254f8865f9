// A perturbation turns two eigenvectors towards each other by an angle that goes as 1 / gap.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::linalg {

// For J = V' G, where G is the gradient of the vectors V: (J - J')[i, j] / (values[j] - values[i]),
// with a zero diagonal. Only the vectors in [first, last) reach the user.
Tensor divide_by_gaps(const Tensor& j, const Tensor& values, Index first, Index last);

}  // namespace reel::linalg
