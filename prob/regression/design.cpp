#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/design.hpp>

namespace reel::prob {

// Blocks of rows that fit the cache are compressed first, and then their results together.
Tensor compress_rows(const Tensor& a) {
  const Index rows = a.shape(0), width = a.shape(1);
  if (rows <= width) return a;
  const Index blocks = rows / std::max<Index>(32768 / width, 8 * width);
  if (blocks < 2) return linalg::qr(a).r;
  Tensors parts(blocks);
  kernels::parallel_for(blocks, [&](Index i) {
    parts[i] = linalg::qr(slice(a, 0, rows * i / blocks, rows * (i + 1) / blocks)).r;
  });
  return compress_rows(concat(parts));
}

Spectrum spectrum_of(const Tensor& system, double cutoff) {
  const Index size = system.shape(1) - 1;
  if (size == 0) return {zeros({0}), zeros({0, 0}), zeros({0}), sum(square(system)).item()};
  const Tensor few = compress_rows(system);
  const Tensor padded = pad(few, 0, 0, size + 1 - few.shape(0));  // so that V is square
  const Tensor y = select(padded, 1, size);
  const linalg::Svd svd = linalg::svd(slice(padded, 1, 0, size));
  const Tensor kept = svd.values > cutoff * max(svd.values);
  const Tensor projections = where(kept, matmul(y, svd.u), 0.0);
  return {where(kept, svd.values, 0.0), svd.v, projections,
          sum(square(y - matmul(svd.u, projections))).item(),
          static_cast<Index>(sum(cast(kept, DType::int64)).item())};
}

Tensor Spectrum::fitted_parts(double penalty) const {
  return where(values > 0, square(values) / (square(values) + penalty), 0.0);
}

Tensor Spectrum::weights(double penalty) const {
  return matmul(v, where(values > 0, projections * values / (square(values) + penalty), 0.0));
}

double Spectrum::rss(double penalty) const {
  const Tensor unfitted = where(values > 0, penalty / (square(values) + penalty), 0.0);
  return rest + sum(square(unfitted * projections)).item();
}

Tensor Spectrum::inverse_root(double penalty) const {
  const Tensor curvatures = square(values) + penalty;
  return where(curvatures > 0, v / sqrt(curvatures), 0.0);
}

Tensor Spectrum::null_space() const { return slice(v, 1, rank, to_end); }

void require_penalty(std::string_view operation, std::optional<double> penalty) {
  if (!penalty || (std::isfinite(*penalty) && *penalty >= 0)) return;
  fail(operation, "needs a finite penalty of 0 or more, got {}", *penalty);
}

Design::Design(std::string_view operation, const Basis& basis, const Tensor& x,
               const Tensor& targets) {
  const Tensor inputs = checked_inputs(operation, x);
  y = cast(checked_targets(operation, targets, inputs.shape(0)), DType::float64);
  features = fit(basis, inputs);
  z = features(inputs);
  if (basis.intercept) y_centre = standard_scaling(y).centre.item();
  y -= y_centre;
  rows = static_cast<double>(y.size());
  free_rows = basis.intercept ? rows - 1 : rows;
  // A column far from zero was rounded at that size, before it was centred.
  const Tensor offsets = abs(features.functions.centre) / features.functions.scale;
  const Tensor varies = any(z != 0, 0);
  const double offset = max(pad(where(varies, offsets, 0.0), 0, 1, 0)).item();
  const double count = std::sqrt(rows) + static_cast<double>(features.count());
  cutoff = 2 * std::numeric_limits<double>::epsilon() * (count + offset);
  // In float32, a column that is the sum of others is so only to about seven digits.
  if (inputs.dtype() == DType::float32 && basis.kind == BasisKind::linear && basis.standardize) {
    cutoff = std::numeric_limits<float>::epsilon() * (1 + offset);
  }
  cutoff = std::min(cutoff, 1e-6);
}

Tensor Design::compressed() const { return compress_rows(concat({z, unsqueeze(y, 1)}, 1)); }

Spectrum Design::spectrum() const {
  if (features.count() > Basis::most_functions) {
    fail("regression", "takes at most {} features, got {}. The lasso has no such limit.",
         Basis::most_functions, features.count());
  }
  return spectrum_of(compressed(), cutoff);
}

LinearModel Design::model(const Tensor& weights, const Tensor& root, double noise_variance) const {
  const double intercept_sd = features.basis.intercept ? std::sqrt(noise_variance / rows) : 0;
  const Tensor first_row = pad(tensor({intercept_sd}), 0, 0, root.shape(1));
  return {.features = features,
          .weights = concat({tensor({y_centre}), weights}),
          .covariance_root = concat({unsqueeze(first_row, 0), pad(root, 1, 1, 0)}),
          .undetermined = zeros({1 + weights.size()}, DType::boolean),
          .noise_variance = noise_variance,
          .rss = sum(square(y - matmul(z, weights))).item(),
          .effective_parameters = rows - free_rows};
}

}  // namespace reel::prob
