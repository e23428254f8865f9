#include <functional>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/latent/kernel_pca.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

double median_distance(const Tensor& x) {
  const Tensor few = slice(x, 0, 0, to_end, x.shape(0) / 200 + 1);
  const Tensor sorted = sort(flatten(squared_distances(few, few)));
  const auto equal = static_cast<Index>(sum(cast(sorted == 0, DType::int64)).item());
  return equal == sorted.size() ? 1 : sqrt(select(sorted, 0, (equal + sorted.size()) / 2)).item();
}

Tensor kernel_with(const KernelPcaModel& model, const Tensor& x) {
  return exp(squared_distances(x, model.rows) * (-0.5 / (model.length * model.length)));
}

// A block of rows at a time, so that memory does not grow with the number of pairs.
Tensor from_kernel(const KernelPcaModel& model, std::string_view operation, const Tensor& x,
                   const std::function<Tensor(const Tensor&)>& function) {
  Tensors blocks = row_blocks(as_rows(operation, x, model.rows.shape(1)), 256);
  for (Tensor& block : blocks) block = function(kernel_with(model, block));
  return concat(blocks);
}

// The inner products of features after their training mean is taken off both.
Tensor centred(const Tensor& kernel, const Tensor& means) {
  return kernel - mean(kernel, 1, Keep::axes) - (means - mean(means));
}

// A kernel's eigenvalues usually fall so fast that a few products find the leading ones, in rows^2
// time. The answer is kept only if each pair satisfies K v = value v.
linalg::Eigenpairs leading_pairs(const Tensor& kernel, Index count) {
  constexpr Index spare = 30;
  for (const Index iterations : {4, 16}) {
    if (iterations * (count + spare) > kernel.shape(0) / 2) break;  // no cheaper than all of them
    Rng rng(0);
    const auto [u, values, v] = linalg::randomized_svd(kernel, count, rng, {spare, iterations});
    if (all(norm(matmul(kernel, v) - v * values, 0) < 1e-9 * values).item() != 0)
      return {values, v};
  }
  return linalg::truncated_eigh(kernel, count);
}

}  // namespace

KernelPcaModel fit(const KernelPca& method, const Tensor& x) {
  KernelPcaModel model{.rows = cast(checked_inputs("kernel PCA", x), DType::float64)};
  const Index rows = model.rows.shape(0);
  if (rows > KernelPca::most_rows) {
    fail("kernel PCA", "takes at most {} rows, got {}. Fit to a sample, and transform the rest.",
         KernelPca::most_rows, rows);
  }
  if (method.components < 1 || method.components >= rows || !(method.length >= 0)) {
    fail("kernel PCA", "needs from 1 to {} components and no negative length, got {} and {}",
         rows - 1, method.components, method.length);
  }
  model.length = method.length > 0 ? method.length : median_distance(model.rows);
  const Tensor kernel = kernel_with(model, model.rows);
  model.kernel_means = mean(kernel, 0);
  const auto [values, vectors] =
      leading_pairs(centred(kernel, model.kernel_means), method.components);
  // Dividing by sqrt(value) gives the axes length 1. An axis made of rounding is left at zero.
  model.weights = where(values > 1e-14 * static_cast<double>(rows), vectors / sqrt(values), 0.0);
  model.variances = relu(values) / (rows - 1);
  return model;
}

Tensor KernelPcaModel::transform(const Tensor& x) const {
  return from_kernel(*this, "transform", x, [&](const Tensor& kernel) {
    return matmul(centred(kernel, kernel_means), weights);
  });
}

// By Pythagoras, from the squared distance to the features' mean; k(x, x) is 1 (Hoffmann, 2007).
Tensor KernelPcaModel::anomaly_score(const Tensor& x) const {
  return from_kernel(*this, "anomaly_score", x, [&](const Tensor& kernel) {
    const Tensor scores = matmul(centred(kernel, kernel_means), weights);
    return sqrt(relu(1 - 2 * mean(kernel, 1) + mean(kernel_means) - sum(square(scores), 1)));
  });
}

}  // namespace reel::prob
