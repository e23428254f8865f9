#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/design.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/surrogates/radial.hpp>

namespace reel::prob {
namespace {

Tensor cubes(const Tensor& a, const Tensor& b) { return pow(squared_distances(a, b), 1.5); }

Tensor with_ones(const Tensor& z) { return concat({ones({z.shape(0), 1}), z}, 1); }

Tensors standardised_blocks(const RadialModel& model, const Tensor& x) {
  return row_blocks(model.x_scaling(as_rows("predict", x, model.centres.shape(1))), 256);
}

}  // namespace

// The weights are orthogonal to the linear functions, and in that subspace the cubes are positive
// definite. One eigendecomposition there serves every smoothing: weights = B y with
// B = U diag(1 / (values + smoothing)) U', and leaving out row i gives the error
// weights[i] / B[i, i] (Rippa, 1999).
RadialModel fit(const RadialBasis& method, const Tensor& x, const Tensor& y) {
  require_penalty("radial basis", method.smoothing);
  const Tensor inputs = cast(checked_inputs("radial basis", x), DType::float64);
  const Index rows = inputs.shape(0);
  const Tensor values = cast(checked_targets("radial basis", y, rows), DType::float64);
  if (rows < inputs.shape(1) + 3 || rows > RadialBasis::most_rows) {
    fail("radial basis", "needs from {} to {} rows for {} inputs, got {}.", inputs.shape(1) + 3,
         RadialBasis::most_rows, inputs.shape(1), rows);
  }
  RadialModel model{.x_scaling = standard_scaling(inputs), .y_scaling = standard_scaling(values)};
  model.centres = model.x_scaling(inputs);
  const Tensor targets = model.y_scaling(values), gram = cubes(model.centres, model.centres);
  const Tensor plane = with_ones(model.centres);
  model.linear_weights = transpose(linalg::pseudo_inverse(plane, 1e-10));

  // The linear functions are given a negative eigenvalue, which sets them apart.
  const Tensor onto = matmul(model.linear_weights, transpose(plane)), away = eye(rows) - onto;
  const double size = max(gram).item() + 1;
  const auto spectrum = linalg::eigh(matmul(away, matmul(gram, away)) - size * onto);
  const Tensor kept = positions_where(spectrum.values > -size / 2);
  const Tensor u = gather(spectrum.vectors, kept, 1);
  const Tensor eigenvalues = unsqueeze(maximum(gather(spectrum.values, kept), 1e-12 * size), 1);

  const Tensor choices =
      method.smoothing ? tensor({*method.smoothing}) : size * pow(10.0, linspace(-10, 2, 49));
  const Tensor inverses = 1 / (eigenvalues + choices);
  const Tensor weights = matmul(u, inverses * unsqueeze(matmul(targets, u), 1));
  // A row that alone decides a slope cannot be left out: its weight and diagonal are both zero.
  const Tensor diagonals = matmul(square(u) + 1e-20, inverses);
  const auto best = static_cast<Index>(argmin(sum(square(weights / diagonals), 0)).item());
  model.smoothing = choices.at({best});
  model.weights = dense(select(weights, 1, best));
  model.error_scale = mean(square(model.weights) / select(diagonals, 1, best)).item();
  model.root = u * sqrt(select(inverses, 1, best));
  model.their_cubes = matmul(gram, model.linear_weights) + model.smoothing * model.linear_weights;
  model.linear = matmul(targets - matmul(gram, model.weights), model.linear_weights);
  return model;
}

Tensor RadialModel::mean(const Tensor& x) const {
  Tensors blocks = standardised_blocks(*this, x);
  for (Tensor& z : blocks) z = matmul(cubes(z, centres), weights) + matmul(with_ones(z), linear);
  return y_scaling.restore(concat(blocks));
}

// The variance of the error of the least-squares plane, less the part that the cubes explain.
Prediction RadialModel::predict(const Tensor& x) const {
  Tensors variances;
  for (const Tensor& z : standardised_blocks(*this, x)) {
    const Tensor plane = with_ones(z), k = cubes(z, centres);
    const Tensor shares = matmul(plane, transpose(linear_weights));
    const Tensor rest = k - matmul(plane, transpose(their_cubes));
    variances.push_back(-sum(shares * (k + rest), 1) - sum(square(matmul(rest, root)), 1));
  }
  const Tensor unit = error_scale * square(y_scaling.scale);
  return {mean(x), unit * relu(concat(variances)), unit * full({x.shape(0)}, smoothing)};
}

}  // namespace reel::prob
