// Derivatives of a field at many points at once, as differential equations need them.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {

// du/dx at each point, shaped like u. `x` is watched by an open Tape and has one number per row,
// and row i of u was computed from row i of x. A path that mixes rows is refused.
Tensor derivative(const Tensor& u, const Tensor& x);

// The same, with respect to one column of an x of shape [rows, columns].
Tensor derivative(const Tensor& u, const Tensor& x, Index column);

}  // namespace reel
