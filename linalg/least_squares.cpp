#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/kernels/lapack.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>

namespace reel::linalg {
namespace {

// For a tall A, Q' dA inverse(R) = Q' dQ + dR inverse(R) is an antisymmetric matrix plus a
// triangular one, which fixes both. The gradient is (G_Q + Q S) inverse(R'), where S mirrors the
// lower triangle of R G_R' - G_Q' Q (Seeger et al. 2017, "Auto-differentiating linear algebra").
Tensor tall_qr_gradient(const Tensor& q, const Tensor& r, const Tensor& g_q, const Tensor& g_r) {
  const Tensor lower = lower_triangle(matmul(r, transpose(g_r)) - matmul(transpose(g_q), q));
  const Tensor left = g_q + matmul(q, lower + transpose(lower_triangle(lower, -1)));
  return transpose(solve_triangular(r, transpose(left), {.upper = true}));
}

struct QrOp final : MatrixOp<QrOp> {
  std::string_view name() const override { return "qr"; }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor& a = inputs[0];
    const Index k = std::min(a.shape(-2), a.shape(-1));
    return {{a.dtype(), batch_shape(a, {a.shape(-2), k})},
            {a.dtype(), batch_shape(a, {k, a.shape(-1)})}};
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    Lapack<T>::qr(problem.input(0), problem.output(0), problem.output(1));
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& q = step.outputs[0];
    const Tensor& r = step.outputs[1];
    const Tensor g_q = step.gradients[0].defined() ? step.gradients[0] : zeros_like(q);
    const Tensor g_r = step.gradients[1].defined() ? step.gradients[1] : zeros_like(r);
    const Index k = r.shape(-2);
    if (k == r.shape(-1)) return {tall_qr_gradient(q, r, g_q, g_r)};

    // A wide A is [X, Y], where X = Q U is square and the rest of R is Q' Y.
    const Tensor y = slice(step.inputs[0], -1, k, to_end);
    const Tensor g_rest = slice(g_r, -1, k, to_end);
    const Tensor g_x = tall_qr_gradient(q, slice(r, -1, 0, k), g_q + matmul(y, transpose(g_rest)),
                                        slice(g_r, -1, 0, k));
    return {concat({g_x, matmul(q, g_rest)}, -1)};
  }
};

// X = P B, where P is the pseudo-inverse. At constant rank (Golub and Pereyra 1973),
//   dP = -P dA P + P P' dA' (I - A P) + (I - P A) dA' P' P,
// and each product with P or P' is another least-squares problem.
struct LeastSquaresOp final : MatrixOp<LeastSquaresOp> {
  explicit LeastSquaresOp(double cutoff) : cutoff(cutoff) {}
  double cutoff;

  std::string_view name() const override { return "least_squares"; }
  std::optional<std::string> settings() const override { return fmt::format("cutoff {}", cutoff); }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor& a = inputs[0];
    return {{a.dtype(), batch_shape(a, {a.shape(-1), inputs[1].shape(-1)})},
            {DType::int64, batch_shape(a)}};
  }

  template <class T>
  void kernel(const Problem<T>& problem) const {
    const Matrix<T> a = problem.input(0);
    const double usual = epsilon_of(dtype_of<T>) * static_cast<double>(std::max(a.rows, a.columns));
    *problem.template output<Index>(1).data = Lapack<T>::least_squares(
        a, problem.input(1), static_cast<T>(cutoff > 0 ? cutoff : usual), problem.output(0));
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& a = step.inputs[0];
    const Tensor& x = step.output();
    const Tensor& g = step.gradient();
    const Tensor y = least_squares(transpose(a), g, cutoff).solution;
    if (!step.needs(0)) return {Tensor{}, y};
    const Tensor residual = step.inputs[1] - matmul(a, x);
    const Tensor unreachable = g - matmul(transpose(a), y);
    return {matmul(residual, transpose(least_squares(a, y, cutoff).solution)) +
                matmul(least_squares(transpose(a), x, cutoff).solution, transpose(unreachable)) -
                matmul(y, transpose(x)),
            y};
  }
};

}  // namespace

Qr qr(const Tensor& a) {
  const Tensors results = call(the_op<QrOp>(), {as_matrix("qr", a)});
  return {results[0], results[1]};
}

LeastSquares least_squares(const Tensor& a, const Tensor& b, double cutoff) {
  if (!(cutoff >= 0 && cutoff < 1)) {
    fail("least_squares", "needs a cutoff from 0 to below 1, got {}.", cutoff);
  }
  // The usual cutoff grows with the rows, as rounding in the sums does, and for a million rows of
  // float32 it is 0.12. Summed in float64, only the rounding of the entries is left to allow for.
  constexpr Index most_float32_rows = 256;
  const auto [shorter, longer] =
      std::minmax({as_matrix("least_squares", a).shape(-2), a.shape(-1)});
  const Index allowed = std::max(shorter, most_float32_rows);
  if (a.dtype() == DType::float32 && cutoff == 0 && longer > allowed) {
    const auto [solution, rank] = least_squares(
        cast(a, DType::float64), b, epsilon_of(a.dtype()) * static_cast<double>(allowed));
    return {cast(solution, std::max(a.dtype(), b.dtype())), rank};
  }
  const Tensors results = call_with_right_side(std::make_shared<LeastSquaresOp>(cutoff),
                                               as_matrix("least_squares", a), b);
  return {results[0], results[1]};
}

Tensor pseudo_inverse(const Tensor& a, double cutoff) {
  const Tensor matrix = as_matrix("pseudo_inverse", a);
  // The identity on the right should be the smaller one.
  if (a.shape(-2) > a.shape(-1)) return transpose(pseudo_inverse(transpose(matrix), cutoff));
  return least_squares(matrix, eye(a.shape(-2), matrix.dtype()), cutoff).solution;
}

}  // namespace reel::linalg
