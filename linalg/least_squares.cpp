#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/kernels/lapack.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/linalg/spectral.hpp>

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

double cutoff_for(const Type& a, double given) {
  const int rank = a.shape.rank();
  const Index longer = std::max(a.shape[rank - 2], a.shape[rank - 1]);
  return given > 0 ? given : epsilon_of(a.dtype) * static_cast<double>(longer);
}

// X = P B, where P is the pseudo-inverse. At constant rank (Golub and Pereyra 1973),
//   dP = -P dA P + P P' dA' (I - A P) + (I - P A) dA' P' P.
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
    const auto least = static_cast<T>(cutoff_for(problem.inputs[0], cutoff));
    *problem.template output<Index>(1).data =
        Lapack<T>::least_squares(problem.input(0), problem.input(1), least, problem.output(0));
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& a = step.inputs[0];
    const Tensor& x = step.output();
    const Tensor& g = step.gradient();
    if (!step.needs(0)) return {Tensor{}, least_squares(transpose(a), g, cutoff).solution};
    const Tensor p = pseudo_inverse(a, cutoff);
    const Tensor y = matmul(transpose(p), g);
    const Tensor residual = step.inputs[1] - matmul(a, x);
    const Tensor unreachable = g - matmul(transpose(a), y);
    return {matmul(residual, transpose(matmul(p, y))) +
                matmul(matmul(transpose(p), x), transpose(unreachable)) - matmul(y, transpose(x)),
            y};
  }
};

// For a tall A = U diag(s) V', P = V diag(1 / s) U'. Its rule is the dP above, with the products in
// an order that makes no matrix larger than A.
struct PseudoInverse final : Op {
  explicit PseudoInverse(double cutoff) : cutoff(cutoff) {}
  double cutoff;

  std::string_view name() const override { return "pseudo_inverse"; }
  std::optional<std::string> settings() const override { return fmt::format("cutoff {}", cutoff); }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor& a = inputs[0];
    return {{a.dtype(), batch_shape(a, {a.shape(-1), a.shape(-2)})}};
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return batch_splits(inputs, outputs);
  }

  void run(Views inputs, Views outputs) const override {
    require_finite(name(), inputs[0]);
    const auto [u, s, v] = svd(copy_of(inputs[0], inputs[0].dtype));
    const Tensor least = cutoff_for(inputs[0], cutoff) * slice(s, -1, 0, 1);
    const Tensor scales = unsqueeze(where(s > least, 1 / s, 0), -2);
    kernels::copy(matmul(v * scales, transpose(u)).view(), outputs[0]);
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& a = step.inputs[0];
    const Tensor& p = step.output();
    const Tensor g = transpose(step.gradient());
    const Tensor h = matmul(p, g);
    return {matmul(g - matmul(a, h), matmul(p, transpose(p))) +
            matmul(transpose(p), h - matmul(h, matmul(p, a)) - transpose(h))};
  }
};

// The usual cutoff grows with the rows, as rounding in the sums does, and for a million rows of
// float32 it is 0.12. Summed in float64, only the rounding of the entries is left to allow for.
// This gives the cutoff for doing so, or 0 if A can stay as it is.
double cutoff_in_float64(std::string_view operation, const Tensor& a, double cutoff) {
  if (!(cutoff >= 0 && cutoff < 1)) {
    fail(operation, "needs a cutoff from 0 to below 1, got {}.", cutoff);
  }
  constexpr Index most_float32_rows = 256;
  const auto [shorter, longer] = std::minmax({as_matrix(operation, a).shape(-2), a.shape(-1)});
  const Index allowed = std::max(shorter, most_float32_rows);
  if (a.dtype() != DType::float32 || cutoff > 0 || longer <= allowed) return 0;
  return epsilon_of(a.dtype()) * static_cast<double>(allowed);
}

}  // namespace

Qr qr(const Tensor& a) {
  const Tensors results = call(the_op<QrOp>(), {as_matrix("qr", a)});
  return {results[0], results[1]};
}

LeastSquares least_squares(const Tensor& a, const Tensor& b, double cutoff) {
  if (const double wider = cutoff_in_float64("least_squares", a, cutoff); wider > 0) {
    const auto [solution, rank] = least_squares(cast(a, DType::float64), b, wider);
    return {cast(solution, std::max(a.dtype(), b.dtype())), rank};
  }
  const Tensors results = call_with_right_side(std::make_shared<LeastSquaresOp>(cutoff),
                                               as_matrix("least_squares", a), b);
  return {results[0], results[1]};
}

Tensor pseudo_inverse(const Tensor& a, double cutoff) {
  if (const double wider = cutoff_in_float64("pseudo_inverse", a, cutoff); wider > 0) {
    return cast(pseudo_inverse(cast(a, DType::float64), wider), a.dtype());
  }
  if (a.shape(-2) < a.shape(-1)) return transpose(pseudo_inverse(transpose(a), cutoff));
  return call_one(std::make_shared<PseudoInverse>(cutoff), as_matrix("pseudo_inverse", a));
}

}  // namespace reel::linalg
