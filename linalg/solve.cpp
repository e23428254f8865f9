#include <algorithm>
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/linalg/kernels/lapack.hpp>
#include <reel/linalg/kernels/triangular.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>

namespace reel::linalg {
namespace {

// Each column of B is a problem of its own.
Splits column_splits(const Types& inputs, const Types& outputs) {
  Splits splits = batch_splits(inputs, outputs);
  const int last = inputs[1].shape.rank() - 1;
  splits.push_back({{Split::whole, last}, {last}});
  return splits;
}

// A X = B, so A dX = dB - dA X. The gradient of B is Y = inverse(A') G, and that of A is -Y X'.
struct Solve final : MatrixOp<Solve> {
  std::string_view name() const override { return "solve"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[1].type()}; }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    const Matrix<T> x = problem.output(0);
    std::copy_n(problem.input(1).data, x.rows * x.columns, x.data);
    Lapack<T>::solve(problem.input(0), x);
  }

  Tensors backward(const Backward& step) const override {
    const Tensor y = solve(transpose(step.inputs[0]), step.gradient());
    return {step.needs(0) ? -matmul(y, transpose(step.output())) : Tensor{}, y};
  }
};

// Y = inverse(A), so dY = -Y dA Y, which needs no second factorisation.
struct Inverse final : MatrixOp<Inverse> {
  std::string_view name() const override { return "inverse"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    const Matrix<T> y = problem.output(0);
    std::fill_n(y.data, y.rows * y.rows, T{0});
    for (Index i = 0; i < y.rows; ++i) y(i, i) = 1;
    Lapack<T>::solve(problem.input(0), y);
  }

  Tensors backward(const Backward& step) const override {
    const Tensor turned = transpose(step.output());
    return {-matmul(turned, matmul(step.gradient(), turned))};
  }
};

// Solve's rule, kept to the triangle that was read.
template <bool Upper, bool Transposed>
struct SolveTriangular final : MatrixOp<SolveTriangular<Upper, Transposed>> {
  std::string_view name() const override { return "solve_triangular"; }
  std::optional<std::string> settings() const override {
    return std::string(Upper ? "upper" : "lower") + (Transposed ? ", transposed" : "");
  }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[1].type()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return column_splits(inputs, outputs);
  }

  // For one right side, checking the triangle would take as long as solving. But a number that is
  // not finite shows in the solution, unless it is on the diagonal.
  void run(Views inputs, Views outputs) const override {
    this->run_unchecked(inputs, outputs);
    if (is_all_finite(outputs[0])) return;
    for (const View& input : inputs) require_finite(name(), input);
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    const Matrix<T> triangle = problem.input(0);
    const Matrix<T> x = problem.output(0);
    for (Index i = 0; i < triangle.rows; ++i) {
      if (std::isinf(triangle(i, i))) require_finite(name(), problem.inputs[0]);
    }
    require_invertible(name(), triangle);
    std::copy_n(problem.input(1).data, x.rows * x.columns, x.data);
    triangular<T>().solve(Transposed ? triangle.transposed() : triangle, Upper != Transposed, x);
  }

  Tensors backward(const Backward& step) const override {
    const Tensor y = solve_triangular(step.inputs[0], step.gradient(), {Upper, !Transposed});
    if (!step.needs(0)) return {Tensor{}, y};
    const Tensor& x = step.output();
    const Tensor full = Transposed ? matmul(x, transpose(y)) : matmul(y, transpose(x));
    return {-(Upper ? upper_triangle(full) : lower_triangle(full)), y};
  }
};

// d log |det A| = trace(inverse(A) dA).
struct LogDeterminant final : MatrixOp<LogDeterminant> {
  std::string_view name() const override { return "log_determinant"; }
  Types shape_rule(const Tensors& inputs) const override {
    return Types(2, {inputs[0].dtype(), batch_shape(inputs[0])});
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    Lapack<T>::log_determinant(problem.input(0), *problem.output(1).data, *problem.output(0).data);
  }

  Tensors backward(const Backward& step) const override {
    if (!step.gradient().defined()) return {Tensor{}};
    return {per_matrix(step.gradient()) * inverse(transpose(step.inputs[0]))};
  }
};

}  // namespace

Tensor solve_triangular(const Tensor& triangle, const Tensor& b, TriangularOptions options) {
  const std::array ops{the_op<SolveTriangular<false, false>>, the_op<SolveTriangular<false, true>>,
                       the_op<SolveTriangular<true, false>>, the_op<SolveTriangular<true, true>>};
  return call_with_right_side(ops[(options.upper ? 2 : 0) + (options.transposed ? 1 : 0)](),
                              as_square("solve_triangular", triangle), b)[0];
}

Tensor solve(const Tensor& a, const Tensor& b) {
  return call_with_right_side(the_op<Solve>(), as_square("solve", a), b)[0];
}

Tensor inverse(const Tensor& a) { return call_one(the_op<Inverse>(), as_square("inverse", a)); }

SignedLog signed_log_determinant(const Tensor& a) {
  const Tensors results = call(the_op<LogDeterminant>(), {as_square("log_determinant", a)});
  return {results[1], results[0]};
}

Tensor log_determinant(const Tensor& a) { return signed_log_determinant(a).log_magnitude; }

Tensor determinant(const Tensor& a) {
  const auto [sign, log_magnitude] = signed_log_determinant(a);
  return sign * exp(log_magnitude);
}

}  // namespace reel::linalg
