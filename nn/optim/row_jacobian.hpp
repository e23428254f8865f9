// The gradient of every row's result, in one backward sweep (Goodfellow, arXiv 1510.01799).
#pragma once

#include <reel/engine/tape.hpp>

namespace reel::nn {

// For `y` with one number per row, and rows that do not mix: row i of the result is the gradient of
// y[i] by all of the watched `parameters`, end to end. A matrix may enter only as x W or x W', and
// a vector only as x + b, as they do in dense layers and in their derivatives.
Tensor row_jacobian(Tape& tape, const Tensor& y, const Tensors& parameters);

}  // namespace reel::nn
