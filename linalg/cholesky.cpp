#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/kernels/triangular.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>

namespace reel::linalg {
namespace {

// The lower triangle of (A + A') / 2 + jitter I, in tiles so that the transpose stays in cache.
template <class T>
void copy_symmetric_part(Matrix<T> a, T jitter, Matrix<T> to) {
  constexpr Index tile = 32;
  for (Index top = 0; top < a.rows; top += tile) {
    const Index bottom = std::min(top + tile, a.rows);
    for (Index j = 0; j < bottom; ++j) {
      for (Index i = std::max(top, j); i < bottom; ++i) to(i, j) = a(i, j) / 2 + a(j, i) / 2;
    }
  }
  for (Index i = 0; i < a.rows; ++i) to(i, i) += jitter;
}

// A = L L', so inverse(L) dA inverse(L') = X + X' with X = inverse(L) dL lower triangular. Hence
// dL = L Phi(inverse(L) dA inverse(L')), where Phi keeps the lower triangle and half the diagonal
// (Murray 2016, "Differentiation of the Cholesky decomposition").
template <bool MayJitter>
struct Cholesky final : MatrixOp<Cholesky<MayJitter>> {
  std::string_view name() const override { return MayJitter ? "cholesky_with_jitter" : "cholesky"; }
  Types shape_rule(const Tensors& inputs) const override {
    if (MayJitter) return {inputs[0].type(), {inputs[0].dtype(), batch_shape(inputs[0])}};
    return {inputs[0].type()};
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    const Matrix<T> a = problem.input(0);
    const Matrix<T> factor = problem.output(0);
    T jitter = 0;
    while (true) {
      copy_symmetric_part(a, jitter, factor);
      const Index failed = triangular<T>().factor(factor);
      if (failed == 0 && !(MayJitter && has_vanishing_pivot(a, factor))) break;
      if (MayJitter) jitter = next_jitter(a, jitter);
      if (jitter > 0) continue;
      fail<NumericalError>(name(), "the matrix is not positive definite (pivot {} of {}){}", failed,
                           a.rows,
                           MayJitter ? ", even with jitter. Is it a covariance?"
                                     : ". If rounding is to blame, use `cholesky_with_jitter`.");
    }
    for (Index i = 0; i < a.rows; ++i) std::fill_n(&factor(i, i) + 1, a.rows - i - 1, T{0});
    if (MayJitter) *problem.output(1).data = jitter;
  }

  Tensors backward(const Backward& step) const override {
    if (!step.gradient().defined()) return {Tensor{}};
    const Tensor& factor = step.output();
    const Tensor lower = lower_triangle(matmul(transpose(factor), step.gradient()));
    const Tensor middle = lower + transpose(lower_triangle(lower, -1));  // Phi + Phi'
    const Tensor half = solve_triangular(factor, middle, {.transposed = true});
    return {solve_triangular(factor, transpose(half), {.transposed = true}) / 2};
  }
};

// B = inverse(L L'), so dB = -B (dL L' + L dL') B.
struct CholeskyInverse final : MatrixOp<CholeskyInverse> {
  std::string_view name() const override { return "cholesky_inverse"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    require_invertible(name(), problem.input(0));
    triangular<T>().invert(problem.input(0), problem.output(0), false);
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& b = step.output();
    const Tensor both = matmul(b, matmul(step.gradient() + transpose(step.gradient()), b));
    return {-lower_triangle(matmul(both, lower_triangle(step.inputs[0])))};
  }
};

}  // namespace

Tensor cholesky(const Tensor& a) {
  return call_one(the_op<Cholesky<false>>(), as_square("cholesky", a));
}

JitteredCholesky cholesky_with_jitter(const Tensor& a) {
  const Tensors results = call(the_op<Cholesky<true>>(), {as_square("cholesky_with_jitter", a)});
  return {results[0], stop_gradient(results[1])};
}

Tensor cholesky_solve(const Tensor& factor, const Tensor& b) {
  if (b.rank() == 1) return squeeze(cholesky_solve(factor, unsqueeze(b, 1)), -1);
  return solve_triangular(factor, solve_triangular(factor, b), {.transposed = true});
}

Tensor cholesky_inverse(const Tensor& factor) {
  return call_one(the_op<CholeskyInverse>(), as_square("cholesky_inverse", factor));
}

Tensor cholesky_log_determinant(const Tensor& factor) { return 2 * sum(log(diagonal(factor)), -1); }

}  // namespace reel::linalg
