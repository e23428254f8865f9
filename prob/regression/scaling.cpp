#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {
namespace {

void require_rows(const Tensor& x) {
  if (x.rank() == 0 || x.shape(0) == 0) fail("scaling", "needs a row at least, got {}", x.shape());
}

void require_columns(const Scaling& scaling, const Tensor& x) {
  if (scaling.centre.rank() == 0) return;
  if (x.rank() == 0 || x.shape(-1) != scaling.centre.shape(-1)) {
    fail("scaling", "needs {} columns, as when it was fitted, got shape {}",
         scaling.centre.shape(-1), x.shape());
  }
}

}  // namespace

Tensor Scaling::operator()(const Tensor& x) const {
  require_columns(*this, x);
  return (x - centre) / scale;
}

Tensor Scaling::restore(const Tensor& z) const {
  require_columns(*this, z);
  return z * scale + centre;
}

Prediction Scaling::restore(const Prediction& scaled) const {
  return {restore(scaled.mean), scaled.model_variance * square(scale),
          scaled.noise_variance * square(scale), scaled.degrees_of_freedom};
}

Scaling range_scaling(const Tensor& x) {
  require_rows(x);
  const Tensor low = min(x, 0), half_width = max(x, 0) / 2 - low / 2;
  return {low + half_width, where(half_width > 0, half_width, 1.0)};
}

// The moments are taken on [-1, 1], where no square overflows and a constant is an exact zero.
Scaling standard_scaling(const Tensor& x) {
  const Scaling range = range_scaling(x);
  const Tensor z = range(x);
  const Tensor sd = standard_deviation(z, 0);
  return {range.restore(mean(z, 0)), where(sd > 0, sd * range.scale, 1.0)};
}

Scaling no_scaling(const Tensor& x) {
  require_rows(x);
  const DType dtype = float_dtype(x.dtype());
  return {zeros(x.shape().without(0), dtype), ones(x.shape().without(0), dtype)};
}

}  // namespace reel::prob
