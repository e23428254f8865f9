#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/design.hpp>

namespace reel::prob {
namespace {

// Both give variances that divide by the rows.
PcaModel by_covariance(const Tensor& x, Index components, bool standardize) {
  const auto [scaling, covariance] = moments(x, standardize);
  const auto [values, vectors] = linalg::truncated_eigh(covariance, components);
  return {scaling, vectors, relu(values), linalg::trace(covariance).item()};
}

PcaModel by_svd(const Tensor& x, Index components, bool standardize) {
  const Tensor data = cast(checked_inputs("pca", x), DType::float64);
  Scaling scaling = standard_scaling(data);
  if (!standardize) scaling.scale = ones_like(scaling.scale);
  const linalg::Svd svd = linalg::svd(compress_rows(scaling(data)));
  const Tensor variances = square(svd.values) / x.shape(0);
  return {scaling, slice(svd.v, 1, 0, components), slice(variances, 0, 0, components),
          sum(variances).item()};
}

}  // namespace

PcaModel fit(const Pca& method, const Tensor& x) {
  const Tensor data = as_rows("pca", x);
  const Index rows = data.shape(0), inputs = data.shape(1), most = std::min(rows - 1, inputs);
  if (most < 1) fail("pca", "needs 2 rows and an input at least, got {}", data.shape());
  const Index components = method.components == 0 ? most : method.components;
  if (components < 1 || components > most) {
    fail("pca", "can find from 1 to {} components in {} rows of {} inputs, got {}", most, rows,
         inputs, components);
  }
  // The covariance is much the faster way for tall data, but it squares the condition number: a
  // variance 1e-10 of the largest keeps only six digits.
  PcaModel model;
  if (rows > inputs) model = by_covariance(data, components, method.standardize);
  if (rows <= inputs || min(model.variances).item() < 1e-10 * model.total_variance) {
    model = by_svd(data, components, method.standardize);
  }
  const double unbiased = static_cast<double>(rows) / static_cast<double>(rows - 1);
  model.variances = model.variances * unbiased;
  model.total_variance *= unbiased;
  return model;
}

Tensor PcaModel::explained_variance_ratio() const {
  return total_variance > 0 ? variances / total_variance : zeros_like(variances);
}

Tensor PcaModel::transform(const Tensor& x) const {
  return matmul(scaling(as_rows("transform", x, axes.shape(0))), axes);
}

Tensor PcaModel::restore(const Tensor& scores) const {
  return scaling.restore(matmul(as_rows("restore", scores, axes.shape(1)), transpose(axes)));
}

Tensor PcaModel::anomaly_score(const Tensor& x) const {
  const Tensor z = scaling(as_rows("anomaly_score", x, axes.shape(0)));
  return norm(z - matmul(matmul(z, axes), transpose(axes)), 1);
}

}  // namespace reel::prob
