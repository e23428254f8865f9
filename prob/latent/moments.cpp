#include <reel/engine/error.hpp>
#include <reel/engine/kernels/scatter_matrix.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/regression/checks.hpp>

namespace reel::prob {

// E[z z'] - E[z] E[z]' cancels only if E[z] is large, and with z = x - shift for any shift near the
// mean, it is not. A few rows give such a shift, which saves a pass for the mean itself.
Moments moments(const Tensor& x, bool standardize) {
  const Tensor data = dense(as_rows("moments", x));
  const Index rows = data.shape(0), width = data.shape(1);
  if (data.size() == 0) checked_inputs("moments", data);
  const Tensor few = cast(slice(data, 0, 0, rows, rows / 32 + 1), DType::float64);
  const Tensor shift = dense(standard_scaling(few).centre);
  const Tensor sums = Tensor::filled({DType::float64, {width + 1, width + 1}}, [&](const View& to) {
    kernels::scatter_matrix(data.view(), shift.view(), to);
  });
  if (is_finite(sum(sums)).item() == 0) {
    checked_inputs("moments", data);  // names the row, if one is at fault
    fail("moments", "the squares of the data overflow. Scale it first.");
  }
  const Tensor averages = slice(sums, 0, 0, width) / rows;
  const Tensor offset = select(averages, 1, width);
  const Tensor covariance = slice(averages, 1, 0, width) - outer(offset, offset);
  if (!standardize) return {{shift + offset, ones({width})}, covariance};
  const Tensor variances = linalg::diagonal(covariance);
  const Tensor scale = where(variances > 0, sqrt(variances), 1.0);
  return {{shift + offset, scale}, covariance / outer(scale, scale)};
}

}  // namespace reel::prob
