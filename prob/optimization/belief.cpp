#include <algorithm>
#include <cmath>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>
#include <reel/prob/optimization/belief.hpp>

namespace reel::prob {
namespace {

// Of the variance. Its square root limits how finely values near the optimum are told apart.
constexpr double noise_floor = 1e-10;

constexpr Index most_rows_for_tuning = 256;

struct Settings {
  Kernel::Kind kind = Kernel::Kind::matern52;
  Tensor log_lengths, log_variance, log_noise;

  Kernel kernel() const {
    Kernel result = Kernel::of_kind(kind);
    result.length.logarithm = log_lengths;
    result.variance.logarithm = log_variance;
    result.length.role = result.variance.role = Hyperparameter::Role::start;
    return result;
  }
  Tensor noise() const { return noise_floor + exp(log_noise); }
};

// Lengths are expected to grow as sqrt(inputs), as distances in the cube do (Hvarfner, Hellsten and
// Nardi 2024, "Vanilla Bayesian optimization performs great in high dimensions").
double usual_log_length(Index inputs) { return std::log(0.4 * std::sqrt(inputs)); }

Tensor minus_log_prior(const Settings& at) {
  const Tensor lengths = at.log_lengths - usual_log_length(at.log_lengths.size());
  return 0.5 *
         (sum(square(lengths)) + square(at.log_variance / 2) + square((at.log_noise + 9) / 5));
}

struct Tuned {
  Settings x;
  double value = 0;  // lower is more probable
};

// The most probable settings for standardised y. No noise, a little and a lot explain rough data in
// rival ways, so each gets a start. Most simulators have none, so noise must win by a margin.
Tuned tune(const Tensor& x, const Tensor& y, std::optional<double> noise,
           Kernel::Kind kind = Kernel::Kind::matern52) {
  constexpr std::array log_noises{-9.0, -9.0, -2.0};
  constexpr double margin = 2;
  std::vector<Tuned> found(noise ? 1 : 3);
  const auto descend = [&](Index i) {
    const Tensor given = scalar(noise.value_or(0));
    const auto loss = [&](const Settings& at) {
      const Tensor variance = i == 0 ? noise_floor + given : at.noise();
      return minus_log_prior(at) - log_marginal_likelihood(at.kernel(), variance, x, y);
    };
    const Settings start{kind, full({x.shape(1)}, usual_log_length(x.shape(1)) - (i < 2 ? 0.5 : 0)),
                         scalar(0), scalar(log_noises[i])};
    const auto is_steep = [](const nn::MinimizeReport& now) { return now.gradient_norm > 0.02; };
    const auto minimum = nn::minimize(loss, start, {.max_iterations = 60, .monitor = is_steep});
    found[i] = {minimum.x, minimum.value};
    if (i == 0) found[i].x.log_noise = log(given);
    if (i > 0) found[i].value += margin;
  };
  require_same_on_ranks("Bayesian optimisation", {x, y});
  spread_jobs(std::ssize(found), thread_count(), descend, results_in(found));
  return std::ranges::min(found, {}, &Tuned::value);
}

GpModel conditioned(const Kernel& kernel, const Tensor& noise, const Tensor& x, const Tensor& y) {
  return fit(GaussianProcess{.kernel = kernel,
                             .noise = Hyperparameter::fixed(noise),
                             .standardise = false,
                             .max_iterations = 0},
             x, y);
}

Tensor rows_for_tuning(Index rows, Rng& rng) {
  return slice(rng.permutation(rows), 0, 0, most_rows_for_tuning);
}

Tensor compressed(const Belief& belief, const Tensor& y) {
  return belief.knee > 0 ? asinh((y - belief.least) / belief.knee) : y;
}

}  // namespace

Tensor Belief::warp(const Tensor& y) const { return scaling(compressed(*this, y)); }

Prediction Belief::predict(const Tensor& x) const {
  Prediction plain = scaling.restore(process.predict(x));
  if (knee == 0) return plain;
  const Tensor stretch = square(knee * cosh(plain.mean));
  return {least + knee * sinh(plain.mean), stretch * plain.model_variance,
          stretch * plain.noise_variance};
}

Belief fit_belief(const Tensor& x, const Tensor& y, std::optional<double> noise_sd, Rng& rng) {
  const Tensor sorted = sort(y), rows = rows_for_tuning(y.size(), rng);
  const double least = sorted.at({0});
  const double quartile = sorted.at({(y.size() + 2) / 4}) - least;
  const double median = sorted.at({y.size() / 2}) - least;
  std::vector<double> knees{0};
  for (const double knee : {quartile, 2 * median}) {
    if (knee > 0) knees.push_back(knee);
  }

  Belief best;
  Tuned tuned;
  for (const double knee : knees) {
    Belief belief{.least = least, .knee = knee};
    belief.scaling = standard_scaling(compressed(belief, y));
    const double unit = belief.scaling.scale.item() * (knee > 0 ? knee : 1);  // at the least y
    std::optional<double> noise;
    if (noise_sd) noise = std::pow(*noise_sd / unit, 2);
    Tuned found = tune(gather(x, rows), belief.warp(gather(y, rows)), noise);
    // Warps are compared by the density of y itself, which has the warp's slope as a factor.
    found.value += static_cast<double>(rows.size()) * std::log(unit);
    if (knee > 0) found.value += sum(log(cosh(compressed(belief, gather(y, rows))))).item();
    if (knee == 0 || found.value < tuned.value) std::tie(best, tuned) = std::tie(belief, found);
  }
  best.process = conditioned(tuned.x.kernel(), tuned.x.noise(), x, best.warp(y));
  return best;
}

// A smooth kernel could follow the step from 1 to -1 only with a length too short to generalise.
GpModel fit_success(const Tensor& x, const Tensor& succeeded, Rng& rng) {
  const Tensor signs = 2 * cast(succeeded, DType::float64) - 1;
  const Tensor rows = rows_for_tuning(signs.size(), rng);
  const Settings found = tune(gather(x, rows), gather(signs, rows), {}, Kernel::Kind::matern12).x;
  return conditioned(found.kernel(), found.noise(), x, signs);
}

GpModel believing(const GpModel& process, const Tensor& x) {
  if (x.shape(0) == 0) return process;
  return conditioned(process.kernel, process.noise, concat({process.sites.points, x}),
                     concat({process.targets, process.mean(x)}));
}

}  // namespace reel::prob
