// Element-wise tests, which give bool tensors, and `where`, which branches on them.
#pragma once

#include <reel/engine/ops/operand.hpp>

namespace reel {

Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);

// Anything but zero counts as true.
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator!(const Tensor& x);

Tensor is_nan(const Tensor& x);
Tensor is_finite(const Tensor& x);

// Both branches are computed. A NaN or infinity in the one not chosen stays out of the gradient.
Tensor where(const Tensor& condition, const Operand& if_true, const Operand& if_false);

}  // namespace reel
