// Making tensors. Numbers are copied in, so changing the source later changes nothing.
#pragma once

#include <reel/engine/tensor.hpp>
#include <span>

namespace reel {

Tensor scalar(double value, DType dtype = DType::float64);
Tensor tensor(std::initializer_list<double> values, DType dtype = DType::float64);
Tensor matrix(std::initializer_list<std::initializer_list<double>> rows,
              DType dtype = DType::float64);
Tensor indices(std::initializer_list<Index> values);

// A copy of any memory, converted to `dtype`.
Tensor copy_of(const View& view, DType dtype);

// From row-major values. The dtype follows T: double, float or Index.
template <class T>
Tensor tensor(const std::vector<T>& values, const Shape& shape);
template <class T>
Tensor tensor(const std::vector<T>& values) {
  return tensor(values, {std::ssize(values)});
}

// These take no memory: they are one number, broadcast.
Tensor full(const Shape& shape, double value, DType dtype = DType::float64);
Tensor zeros(const Shape& shape, DType dtype = DType::float64);
Tensor ones(const Shape& shape, DType dtype = DType::float64);
Tensor zeros_like(const Tensor& x);
Tensor ones_like(const Tensor& x);

Tensor arange(Index count, DType dtype = DType::int64);  // 0, 1, ..., count - 1
Tensor linspace(double first, double last, Index count, DType dtype = DType::float64);
Tensor eye(Index size, DType dtype = DType::float64);

}  // namespace reel
