// Element-wise arithmetic. Either side may be a number, and shapes broadcast.
#pragma once

#include <reel/engine/ops/operand.hpp>

namespace reel {

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
Tensor operator/(const Operand& a, const Operand& b);  // integers give float64
Tensor operator-(const Tensor& x);

// These point the handle at a new tensor. Other handles to the old one do not change.
inline Tensor& operator+=(Tensor& a, const Operand& b) { return a = a + b; }
inline Tensor& operator-=(Tensor& a, const Operand& b) { return a = a - b; }
inline Tensor& operator*=(Tensor& a, const Operand& b) { return a = a * b; }
inline Tensor& operator/=(Tensor& a, const Operand& b) { return a = a / b; }

Tensor square(const Tensor& x);

// Functions with kinks. A NaN always comes through.
Tensor abs(const Tensor& x);                         // slope 0 at 0
Tensor relu(const Tensor& x);                        // max(x, 0); slope 0 at 0
Tensor maximum(const Operand& a, const Operand& b);  // a tie gives each side half the gradient
Tensor minimum(const Operand& a, const Operand& b);
Tensor clamp(const Tensor& x, const Operand& low, const Operand& high);

// Steps, with slope 0 everywhere.
Tensor sign(const Tensor& x);
Tensor step(const Tensor& x);  // 1 above 0, otherwise 0
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor round(const Tensor& x);  // a half goes to the even neighbour

}  // namespace reel
