#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/prediction.hpp>

namespace reel::prob {
namespace {

using std::numbers::pi;

Band central_band(const Tensor& mean, const Tensor& variance, double degrees_of_freedom,
                  double probability) {
  if (std::isnan(probability) || probability <= 0 || probability >= 1) {
    fail("band", "needs a probability between 0 and 1, such as 0.95, got {}", probability);
  }
  const boost::math::students_t student(std::fmax(degrees_of_freedom, 1));
  const Tensor reach = quantile(student, 0.5 + probability / 2) * sqrt(variance);
  return {mean - reach, mean + reach};
}

// Broadcasting [n, 1] against [n] would compare every row with every other.
Tensor errors(std::string_view operation, const Prediction& prediction, const Tensor& y) {
  if (y.shape() != prediction.mean.shape() || y.size() == 0) {
    fail(operation, "needs one target for each prediction, and at least one, got {} for {}",
         y.shape(), prediction.mean.shape());
  }
  return y - prediction.mean;
}

}  // namespace

Tensor Prediction::variance() const { return model_variance + noise_variance; }
Tensor Prediction::sd() const { return sqrt(variance()); }

Band Prediction::band(double probability) const {
  return central_band(mean, variance(), degrees_of_freedom, probability);
}

Band Prediction::model_band(double probability) const {
  return central_band(mean, model_variance, degrees_of_freedom, probability);
}

double rmse(const Prediction& prediction, const Tensor& y) {
  return sqrt(mean(square(errors("rmse", prediction, y)))).item();
}

double log_likelihood(const Prediction& prediction, const Tensor& y) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Tensor error = errors("log_likelihood", prediction, y);
  const Tensor variance = prediction.variance();
  if (any((variance == 0) & (error != 0)).item() != 0) return -infinity;  // sure, and wrong
  const Tensor misfit = where(error == 0, 0.0, square(error) / variance);
  return -0.5 * mean(misfit + log(2 * pi * variance)).item();
}

double coverage(const Prediction& prediction, const Tensor& y, double probability) {
  const Tensor error = errors("coverage", prediction, y);
  const Band band = central_band(zeros_like(error), prediction.variance(),
                                 prediction.degrees_of_freedom, probability);
  return 1 - mean(step(abs(error) - band.upper)).item();  // `step` passes a NaN on
}

// For a normal it is sd (z (2 Phi(z) - 1) + 2 phi(z) - 1 / sqrt(pi)) (Gneiting and Raftery, 2007).
double crps(const Prediction& prediction, const Tensor& y) {
  const Tensor error = errors("crps", prediction, y);
  const Tensor sd = prediction.sd();
  const Tensor z = error / sd;
  const Tensor density = exp(-0.5 * square(z)) / std::sqrt(2 * pi);
  const Tensor value =
      error * (2 * normal_cdf(z) - 1) + sd * (2 * density - std::numbers::inv_sqrtpi);
  return mean(where(sd == 0, abs(error), value)).item();
}

Scores score(const Prediction& prediction, const Tensor& y) {
  return {rmse(prediction, y), log_likelihood(prediction, y), coverage(prediction, y),
          crps(prediction, y)};
}

}  // namespace reel::prob
