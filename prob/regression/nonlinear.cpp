#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/nonlinear.hpp>

namespace reel::prob {

Residuals with_jacobian(const std::function<Tensor(const Tensor&)>& residuals) {
  const auto values = [residuals](const Tensor& at) {
    return cast(flatten(residuals(at)), DType::float64);
  };
  const auto slopes = [values](const Tensor& at) { return jacobian(values, at); };
  return {compile_closure(values), compile_closure(slopes)};
}

Prediction predict_linearised(const std::function<Tensor(const Tensor&)>& curve,
                              const NonlinearReport& report) {
  const Tensor mean = curve(report.values);
  const Tensor spread = matmul(jacobian(curve, Tensor(report.values)), report.covariance_root);
  return {mean, sum(square(spread), 1), full(mean.shape(), report.noise_variance),
          report.noise_is_known ? HUGE_VAL : static_cast<double>(report.degrees_of_freedom)};
}

Tensor per_row(const Tensor& values, Index rows) {
  if (values.size() != 1 && values.shape() != Shape{rows} && values.shape() != Shape{rows, 1}) {
    fail("curve", "needs a value for each of the {} rows, got shape {}", rows, values.shape());
  }
  return broadcast_to(flatten(values), {rows});
}

}  // namespace reel::prob
