#include <cmath>
#include <numeric>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops/comparison.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

template <class T>
Tensor from_values(const T* values, const Shape& shape, DType dtype) {
  return copy_of(dense_view({dtype_of<T>, shape}, const_cast<T*>(values)), dtype);
}

}  // namespace

Tensor copy_of(const View& view, DType dtype) {
  return Tensor::filled({dtype, view.shape}, [&](const View& to) { kernels::convert(view, to); });
}

Tensor scalar(double value, DType dtype) {
  if (!is_floating(dtype)) return from_values(&value, {}, dtype);
  return Tensor::filled({dtype, {}}, [&](const View& view) {
    with_type(dtype, [&]<class T>(T) { *view.as<T>() = static_cast<T>(value); });
  });
}

Tensor tensor(std::initializer_list<double> values, DType dtype) {
  return from_values(values.begin(), {std::ssize(values)}, dtype);
}

Tensor indices(std::initializer_list<Index> values) {
  return from_values(values.begin(), {std::ssize(values)}, DType::int64);
}

Tensor matrix(std::initializer_list<std::initializer_list<double>> rows, DType dtype) {
  const Index columns = std::empty(rows) ? 0 : std::ssize(*rows.begin());
  std::vector<double> values;
  for (const auto& row : rows) {
    if (std::ssize(row) != columns) {
      fail("matrix", "needs rows of one length, got {} and {}.", columns, row.size());
    }
    values.insert(values.end(), row);
  }
  return from_values(values.data(), {std::ssize(rows), columns}, dtype);
}

template <class T>
Tensor tensor(const std::vector<T>& values, const Shape& shape) {
  if (shape.elements() != std::ssize(values)) {
    fail("tensor", "shape {} needs {} values, got {}.", shape, shape.elements(), values.size());
  }
  return from_values(values.data(), shape, dtype_of<T>);
}

template Tensor tensor(const std::vector<double>&, const Shape&);
template Tensor tensor(const std::vector<float>&, const Shape&);
template Tensor tensor(const std::vector<Index>&, const Shape&);

Tensor full(const Shape& shape, double value, DType dtype) {
  return broadcast_to(scalar(value, dtype), shape);
}
Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }
Tensor ones(const Shape& shape, DType dtype) { return full(shape, 1, dtype); }
Tensor zeros_like(const Tensor& x) { return zeros(x.shape(), x.dtype()); }
Tensor ones_like(const Tensor& x) { return ones(x.shape(), x.dtype()); }

Tensor arange(Index count, DType dtype) {
  const auto fill = [&](const View& view) {
    kernels::parallel_ranges(count, 1, [numbers = view.as<Index>()](Index begin, Index end) {
      std::iota(numbers + begin, numbers + end, begin);
    });
  };
  return cast(Tensor::filled({DType::int64, {count}}, fill), dtype);
}

Tensor linspace(double first, double last, Index count, DType dtype) {
  const auto intervals = static_cast<double>(std::max<Index>(count - 1, 1));
  const auto fill = [&](const View& view) {
    kernels::parallel_ranges(count, 4, [=, numbers = view.as<double>()](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        numbers[i] = std::lerp(first, last, static_cast<double>(i) / intervals);
      }
    });
  };
  return cast(Tensor::filled({DType::float64, {count}}, fill), dtype);
}

Tensor eye(Index size, DType dtype) {
  const Tensor positions = arange(size);
  return cast(unsqueeze(positions, 1) == positions, dtype);
}

}  // namespace reel
