#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/reduce.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/linalg/matrix_op.hpp>

namespace reel::linalg {
namespace {

// The position of the first NaN or infinity, or `count`. A sum is finite only if its terms are, and
// the vector kernel finds it at the speed of memory.
template <class T>
Index count_finite(T* data, Index count) {
  if (count > 128) {
    T total = 0;
    kernels::Reduction(kernels::Reducer::sum, dense_view({dtype_of<T>, {count}}, data),
                       dense_view({dtype_of<T>, {1}}, &total))
        .run(data, &total);
    if (std::isfinite(total)) return count;
  }
  return std::find_if_not(data, data + count, [](T x) { return std::isfinite(x); }) - data;
}

Index count_finite(const View& view) {
  const Index count = view.shape.elements();
  if (view.dtype == DType::float32) return count_finite(view.as<float>(), count);
  return view.dtype == DType::float64 ? count_finite(view.as<double>(), count) : count;
}

}  // namespace

bool is_all_finite(const View& view) { return count_finite(view) == view.shape.elements(); }

void require_finite(std::string_view operation, const View& view) {
  const Index at = count_finite(view);
  if (at == view.shape.elements()) return;
  const double bad = view.dtype == DType::float32 ? view.as<float>()[at] : view.as<double>()[at];
  fail<NumericalError>(operation, "needs finite numbers, got {} at element {}.", bad, at);
}

Splits batch_splits(const Types& inputs, const Types& outputs) {
  Splits splits;
  for (int axis = 0; axis < inputs[0].shape.rank() - 2; ++axis) {
    splits.push_back({std::vector(inputs.size(), axis), std::vector(outputs.size(), axis)});
  }
  return splits;
}

Shape batch_shape(const Tensor& a, std::initializer_list<Index> last) {
  Shape shape = a.shape().without(a.rank() - 1).without(a.rank() - 2);
  for (Index length : last) shape.push_back(length);
  return shape;
}

Tensor as_matrix(std::string_view operation, const Tensor& a) {
  if (a.rank() < 2) fail(operation, "needs a matrix, or a batch of them, got {}.", a.shape());
  return as_floats(a);
}

Tensor as_square(std::string_view operation, const Tensor& a) {
  if (a.rank() < 2 || a.shape(-1) != a.shape(-2)) {
    fail(operation, "needs a square matrix, or a batch of them, got {}.", a.shape());
  }
  return as_matrix(operation, a);
}

Tensors call_with_right_side(const OpPointer& op, const Tensor& a, const Tensor& b) {
  if (b.rank() == 0 || b.shape(b.rank() == 1 ? 0 : -2) != a.shape(-2)) {
    fail(op->name(), "needs shapes [m, n] and [m] or [m, k], got {} and {}. {}", a.shape(),
         b.shape(), "Is a transpose missing?");
  }
  if (b.rank() == 1) {
    Tensors results = call_with_right_side(op, a, unsqueeze(b, 1));
    results[0] = squeeze(results[0], -1);
    return results;
  }
  const Shape batch = broadcast_shapes(op->name(), batch_shape(a), batch_shape(b));
  const auto prepared = [&](const Tensor& x) {
    const int rank = batch.rank();
    const Shape shape = batch.inserted(rank, x.shape(-2)).inserted(rank + 1, x.shape(-1));
    const Tensor converted = cast(x, std::max(a.dtype(), b.dtype()));
    return shape == x.shape() ? converted : broadcast_to(converted, shape);
  };
  return call(op, {prepared(a), prepared(b)});
}

Tensor per_matrix(const Tensor& numbers) { return unsqueeze(unsqueeze(numbers, -1), -1); }

double epsilon_of(DType dtype) { return dtype == DType::float32 ? 0x1p-23 : 0x1p-52; }

}  // namespace reel::linalg
