// The fitted model, and the two methods that need only one SVD: least squares and ridge.
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/design.hpp>

namespace reel::prob {
namespace {

// A coefficient is undetermined if it changes along a direction that the data cannot see. Each is
// judged against how much it changes along all directions, which takes out its units.
Tensor moves_in_null_space(const Design& design, const Spectrum& spectrum) {
  const auto reach = [&](const Tensor& directions) {
    return norm(design.features.to_coefficients(pad(directions, 0, 1, 0)), 1);
  };
  return reach(spectrum.null_space()) > 1e-7 * reach(spectrum.v);
}

LinearModel penalised(const Design& design, const Spectrum& spectrum, double penalty) {
  // With fitted values H y, the residuals are (I - H) y, and keep trace (I - H)^2 of the noise.
  const Tensor parts = slice(spectrum.fitted_parts(penalty), 0, 0, spectrum.rank);
  const double spare =
      design.free_rows - static_cast<double>(spectrum.rank) + sum(square(1 - parts)).item();
  const double noise = spare > 0 ? spectrum.rss(penalty) / spare : NAN;
  LinearModel model = design.model(spectrum.weights(penalty),
                                   std::sqrt(noise) * spectrum.inverse_root(penalty), noise);
  model.effective_parameters += sum(parts).item();
  model.degrees_of_freedom = spare;
  model.penalty = penalty;
  if (penalty == 0 && spectrum.rank < design.features.count()) {
    model.undetermined = moves_in_null_space(design, spectrum);
  }
  return model;
}

// Leaving out row i turns its residual into residual / (1 - H[i, i]), so no fit is repeated.
double best_by_leave_one_out(const Design& design, const Spectrum& spectrum) {
  if (spectrum.rank == 0 || design.rows < 3) return 1;
  const Tensor values = slice(spectrum.values, 0, 0, spectrum.rank);
  const Tensor penalties = square(max(values)) * pow(10.0, linspace(3, -12, 76));
  const Tensor parts = unsqueeze(square(values), 1) / (unsqueeze(square(values), 1) + penalties);
  const Tensor fits = parts * unsqueeze(slice(spectrum.projections, 0, 0, spectrum.rank), 1);
  const Tensor to_u = slice(spectrum.v, 1, 0, spectrum.rank) / values;
  Tensor errors = scalar(0);
  constexpr Index block = 1024;
  for (Index row = 0; row < design.y.size(); row += block) {
    const Tensor u = matmul(slice(design.z, 0, row, row + block), to_u);
    const Tensor residuals = unsqueeze(slice(design.y, 0, row, row + block), 1) - matmul(u, fits);
    const Tensor unexplained = design.free_rows / design.rows - matmul(square(u), parts);
    errors += sum(square(residuals / unexplained), 0);
  }
  return gather(penalties, argmin(where(is_nan(errors), HUGE_VAL, errors))).item();
}

}  // namespace

LinearModel fit(const LeastSquares& method, const Tensor& x, const Tensor& y) {
  const Design design("least squares", method.basis, x, y);
  return penalised(design, design.spectrum(), 0);
}

LinearModel fit(const Ridge& method, const Tensor& x, const Tensor& y) {
  require_penalty("ridge", method.penalty);
  const Design design("ridge", method.basis, x, y);
  const Spectrum spectrum = design.spectrum();
  return penalised(design, spectrum,
                   method.penalty ? *method.penalty : best_by_leave_one_out(design, spectrum));
}

Prediction LinearModel::predict(const Tensor& x) const {
  const Tensor z = features.with_ones(x);
  return {matmul(z, weights), sum(square(matmul(z, covariance_root)), 1),
          full({z.shape(0)}, noise_variance), degrees_of_freedom};
}

Tensor LinearModel::coefficients() const {
  return flatten(features.to_coefficients(unsqueeze(weights, 1)));
}

Tensor LinearModel::standard_errors() const {
  return where(undetermined, HUGE_VAL, norm(features.to_coefficients(covariance_root), 1));
}

Tensor LinearModel::covariance() const {
  const Tensor root = features.to_coefficients(covariance_root);
  return matmul(root, transpose(root));
}

}  // namespace reel::prob
