// Bayesian linear regression, with the precisions set by the evidence p(y) (MacKay, 1992; Tipping,
// 2001). With the weights integrated out, y is normal with covariance noise I + z prior z'.
#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/design.hpp>

namespace reel::prob {
namespace {

// The evidence along the ratio noise variance / prior variance, which is ridge's penalty. For each
// ratio the noise is given, or follows from the given prior, or has its best value in closed form.
struct Evidence {
  Tensor log_values, noise_variances;
};

Evidence evidence_at(const Tensor& ratios, const BayesianLinear& method, const Design& design,
                     const Spectrum& spectrum) {
  const Tensor signal = square(spectrum.values) / unsqueeze(ratios, 1);
  const Tensor misfit = spectrum.rest + sum(square(spectrum.projections) / (1 + signal), 1);
  Tensor noise = maximum(misfit / std::max(design.free_rows, 1.0), 1e-300);
  if (method.prior_precision) noise = ratios / *method.prior_precision;
  if (method.noise_precision) noise = full(ratios.shape(), 1 / *method.noise_precision);
  const double intercept = (design.rows - design.free_rows) * std::log(design.rows);
  return {-0.5 * (design.free_rows * log(2 * std::numbers::pi * noise) + sum(log1p(signal), 1) +
                  misfit / noise + intercept),
          noise};
}

// It may have several peaks, so a wide grid finds the highest and finer ones close in on it.
double best_ratio(const BayesianLinear& method, const Design& design, const Spectrum& spectrum) {
  if (method.prior_precision && method.noise_precision) {
    return *method.prior_precision / *method.noise_precision;
  }
  const double largest = spectrum.rank > 0 ? spectrum.values.at({0}) : 1;
  double middle = 2 * std::log(largest) - 20, reach = 40;
  if (method.prior_precision) reach = 200;  // the ratio then carries the units of y
  for (int round = 0; round < 5; ++round, reach /= 80) {
    const Tensor logs = linspace(middle - reach, middle + reach, 161);
    middle =
        gather(logs, argmax(evidence_at(exp(logs), method, design, spectrum).log_values)).item();
  }
  return std::exp(middle);
}

// The posterior if weight j has prior variance scales[j]^2 noise / ratio, where `spectrum` is that
// of z times `scales`.
LinearModel posterior(const BayesianLinear& method, const Design& design, const Spectrum& spectrum,
                      double ratio, const Tensor& scales) {
  const Evidence evidence = evidence_at(tensor({ratio}), method, design, spectrum);
  const double noise = evidence.noise_variances.item();
  const Tensor root = std::sqrt(noise) * unsqueeze(scales, 1) * spectrum.inverse_root(ratio);
  LinearModel model = design.model(scales * spectrum.weights(ratio), root, noise);
  model.effective_parameters += sum(spectrum.fitted_parts(ratio)).item();
  if (!method.noise_precision) model.degrees_of_freedom = design.free_rows;
  model.penalty = ratio;
  model.log_evidence = evidence.log_values.item();
  model.prior_precisions = ratio / noise / square(scales);
  return model;
}

// MacKay's update: a weight's prior variance becomes its square over how far the data, and not the
// prior, determines it. Those that fall to nothing leave the problem.
LinearModel with_relevance(const BayesianLinear& method, const Design& design, double ratio) {
  const Tensor system = design.compressed();
  const Index count = design.features.count();
  const Tensor lengths = norm(slice(system, 1, 0, count), 0);
  const auto spectrum_with = [&](const Tensor& scales, const Tensor& kept) {
    const Tensor z = gather(system, kept, 1) * gather(scales, kept);
    return spectrum_of(concat({z, slice(system, 1, count, to_end)}, 1), design.cutoff);
  };
  const double least_noise = std::max(1e-20 * mean(square(design.y)).item(), 1e-300);
  Tensor scales = full({count}, 1 / std::sqrt(ratio));  // prior sd / noise sd
  bool converged = false;
  double last = -HUGE_VAL;
  for (int iteration = 0; iteration < 5000 && !converged; ++iteration) {
    const Tensor kept = positions_where(scales > 0);
    const Spectrum spectrum = spectrum_with(scales, kept);
    const Evidence evidence = evidence_at(ones({1}), method, design, spectrum);
    const double noise = evidence.noise_variances.item();
    const Tensor determined = matmul(square(spectrum.v), spectrum.fitted_parts(1));
    const Tensor growth =
        abs(spectrum.weights(1)) / sqrt(std::max(noise, least_noise) * determined);
    const Tensor grown = scales * scatter_add(where(determined > 0, growth, 0.0), kept, count);
    converged =
        std::abs(evidence.log_values.item() - last) < 1e-9 * design.rows || kept.size() == 0;
    last = evidence.log_values.item();
    scales = where((grown * lengths > 1e-2) | (grown > scales), grown, 0.0);
  }
  LinearModel model = posterior(method, design, spectrum_with(scales, arange(count)), 1, scales);
  model.penalty = 0;
  model.converged = converged;
  return model;
}

}  // namespace

LinearModel fit(const BayesianLinear& method, const Tensor& x, const Tensor& y) {
  constexpr std::string_view name = "Bayesian regression";
  for (const std::optional<double> precision : {method.prior_precision, method.noise_precision}) {
    if (precision && (!std::isfinite(*precision) || *precision <= 0)) {
      fail(name, "needs precisions that are positive and finite, got {}", *precision);
    }
  }
  if (method.relevance && method.prior_precision) {
    fail(name, "relevance sets the prior precisions itself. Leave out prior_precision.");
  }
  const Design design(name, method.basis, x, y);
  if (design.free_rows < 1 && !method.noise_precision) {
    fail(name, "cannot estimate the noise from one row. Give noise_precision.");
  }
  const Spectrum spectrum = design.spectrum();
  const double ratio = best_ratio(method, design, spectrum);
  if (method.relevance) return with_relevance(method, design, ratio);
  return posterior(method, design, spectrum, ratio, ones({design.features.count()}));
}

}  // namespace reel::prob
