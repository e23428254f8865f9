// What the factorisations share. Each works on the last two axes, and the leading ones are a batch.
#pragma once

#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/op.hpp>
#include <reel/linalg/kernels/matrix.hpp>

namespace reel::linalg {

// The operands of one problem in the batch. A vector appears as one row, and a number as 1 x 1.
template <class T>
struct Problem {
  Views inputs, outputs;
  int batch_rank = 0;
  Index number = 0;

  Matrix<T> input(std::size_t i) const { return part<T>(inputs[i]); }
  template <class U = T>
  Matrix<U> output(std::size_t i) const {
    return i < outputs.size() ? part<U>(outputs[i]) : Matrix<U>{};
  }

  template <class U>
  Matrix<U> part(const View& view) const {
    const int rank = view.shape.rank();
    const Index rows = rank > batch_rank + 1 ? view.shape[rank - 2] : 1;
    const Index columns = rank > batch_rank ? view.shape[rank - 1] : 1;
    return {view.as<U>() + number * rows * columns, rows, columns};
  }
};

// LAPACK may loop for ever, or exit, on a NaN or an infinity.
void require_finite(std::string_view operation, const View& view);
bool is_all_finite(const View& view);

Splits batch_splits(const Types& inputs, const Types& outputs);

// `Derived` gives `template <class T> void kernel(const Problem<T>&) const`.
template <class Derived>
class MatrixOp : public Op {
 public:
  void run(Views inputs, Views outputs) const override {
    for (const View& input : inputs) require_finite(name(), input);
    run_unchecked(inputs, outputs);
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return batch_splits(inputs, outputs);
  }

 protected:
  void run_unchecked(Views inputs, Views outputs) const {
    if (inputs[0].dtype == DType::float32) return run_as<float>(inputs, outputs);
    run_as<double>(inputs, outputs);
  }

 private:
  template <class T>
  void run_as(Views inputs, Views outputs) const {
    const Shape& shape = inputs[0].shape;
    const int batch_rank = shape.rank() - 2;
    Index count = 1;
    for (int axis = 0; axis < batch_rank; ++axis) count *= shape[axis];
    const auto solve = [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        static_cast<const Derived&>(*this).kernel(Problem<T>{inputs, outputs, batch_rank, i});
      }
    };
    if (count == 1) return solve(0, 1);
    const Index side = shape[batch_rank + 1];
    kernels::parallel_ranges(count, 256 + shape[batch_rank] * side * side, solve);
  }
};

// The shape with other last two axes, one last axis, or neither.
Shape batch_shape(const Tensor& a, std::initializer_list<Index> last = {});

// Checked, and with integers as float64.
Tensor as_matrix(std::string_view operation, const Tensor& a);
Tensor as_square(std::string_view operation, const Tensor& a);

// Calls an op on A and B in a common dtype and batch, where B may be one vector.
Tensors call_with_right_side(const OpPointer& op, const Tensor& a, const Tensor& b);

Tensor per_matrix(const Tensor& numbers);  // [...] to [..., 1, 1]
double epsilon_of(DType dtype);

}  // namespace reel::linalg
