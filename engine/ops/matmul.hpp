// Matrix products.
#pragma once

#include <reel/engine/op.hpp>

namespace reel {

// [..., m, k] times [..., k, n] gives [..., m, n], and the leading axes broadcast. A vector counts
// as a row on the left and as a column on the right. Integers become float64.
Tensor matmul(const Tensor& a, const Tensor& b);

Tensor dot(const Tensor& a, const Tensor& b);    // of two vectors
Tensor outer(const Tensor& a, const Tensor& b);  // result[i, j] = a[i] b[j]

// C = A B, so dC = dA B + A dB: the gradient of A is G B', and that of B is A' G.
struct Matmul final : Op {
  std::string_view name() const override { return "matmul"; }
  Types shape_rule(const Tensors& inputs) const override;
  void run(Views inputs, Views outputs) const override;
  Tensors backward(const Backward& step) const override;
  Splits splits(const Types& inputs, const Types& outputs) const override;
  bool accepts_strides() const override { return true; }
};

}  // namespace reel
