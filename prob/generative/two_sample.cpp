#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/generative/two_sample.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

// The sum of exp(-|a - b|^2 / 2) over all pairs, a few rows at a time so that memory stays small.
double kernel_sum(const Tensor& a, const Tensor& b) {
  double total = 0;
  for (const Tensor& rows : row_blocks(a, 32)) {
    total += sum(exp(-0.5 * squared_distances(rows, b))).item();
  }
  return total;
}

}  // namespace

double squared_mmd(const Tensor& a, const Tensor& b, double bandwidth) {
  if (!(bandwidth > 0)) fail("squared_mmd", "needs a positive bandwidth, got {}.", bandwidth);
  const Tensor x = cast(checked_inputs("squared_mmd", a), DType::float64) / bandwidth;
  const Tensor y = cast(checked_inputs("squared_mmd", b), DType::float64) / bandwidth;
  if (x.shape(0) < 2 || y.shape(0) < 2 || x.shape(1) != y.shape(1)) {
    fail("squared_mmd", "needs two sets of at least two rows of one size, got {} and {}.",
         a.shape(), b.shape());
  }
  const auto m = static_cast<double>(x.shape(0)), n = static_cast<double>(y.shape(0));
  return (kernel_sum(x, x) - m) / (m * (m - 1)) + (kernel_sum(y, y) - n) / (n * (n - 1)) -
         2 * kernel_sum(x, y) / (m * n);
}

}  // namespace reel::prob
