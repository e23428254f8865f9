#pragma once

#include <reel/engine/tensor.hpp>

namespace reel {

// An argument that is a tensor or a plain number. A number adopts the other side's precision, so
// 2 * x is float32 if x is.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor), dtype_(tensor.dtype()) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number number)
      : number_(static_cast<double>(number)),
        whole_(std::is_integral_v<Number> ? static_cast<Index>(number) : 0),
        dtype_(dtype_of<Number>) {}

  Tensor as(DType dtype) const;
  friend DType common_dtype(const Operand& a, const Operand& b);

 private:
  const Tensor* tensor_ = nullptr;
  double number_ = 0;
  Index whole_ = 0;  // a double cannot hold every int64
  DType dtype_;
};

// Returns x itself if it has that dtype. Floats become integers by truncation.
Tensor cast(const Tensor& x, DType dtype);

}  // namespace reel
