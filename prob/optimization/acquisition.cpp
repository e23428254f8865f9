#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/prob/optimization/acquisition.hpp>
#include <reel/prob/regression/checks.hpp>
#include <utility>

namespace reel::prob {
namespace {

using std::numbers::pi;

// Below this z, the tail is taken from Laplace's continued fraction,
//   cdf(-t) / pdf(t) = 1 / (t + 1 / (t + 2 / (t + 3 / ...))),
// whose first 14 terms are exact to rounding there.
constexpr double tail_start = -8;

Tensor fraction_from_second_term(const Tensor& t) {  // t + 2 / (t + 3 / ...)
  Tensor value = t;
  for (int term = 14; term >= 2; --term) value = t + term / value;
  return value;
}

Tensor log_pdf(const Tensor& z) { return -0.5 * square(z) - 0.5 * std::log(2 * pi); }

// log(pdf(z) + z cdf(z)). In the tail the two terms cancel, but with that fraction F their sum is
// pdf(t) / (1 + t F).
Tensor log_standard_improvement(const Tensor& z) {
  const Tensor t = -z;
  return where(z < tail_start, log_pdf(t) - log1p(t * fraction_from_second_term(t)),
               log(exp(log_pdf(z)) + z * normal_cdf(z)));
}

// A kernel is the Fourier transform of a density: a normal for rbf, and for a Matern of order v,
// Student's t with 2 v degrees of freedom.
Tensor draw_frequencies(const Kernel& kernel, Index inputs, Index count, Rng& rng) {
  using enum Kernel::Kind;
  if (kernel.kind > matern52) {
    fail("draw_function", "needs one Matern or rbf kernel, got {}.", kernel);
  }
  const Tensor normal = transpose(rng.normal({count, inputs}) / kernel.length.value());
  if (kernel.kind == rbf) return dense(normal);
  const Index freedom = kernel.kind == matern12 ? 1 : kernel.kind == matern32 ? 3 : 5;
  return normal / sqrt(mean(square(rng.normal({freedom, count})), 0));
}

}  // namespace

Tensor log_expected_improvement(const Tensor& mean, const Tensor& sd, const Tensor& best) {
  const Tensor gain = best - mean;
  return where(sd == 0, log(relu(gain)), log(sd) + log_standard_improvement(gain / sd));
}

Tensor expected_improvement(const Tensor& mean, const Tensor& sd, const Tensor& best) {
  return where(sd == 0, relu(best - mean), exp(log_expected_improvement(mean, sd, best)));
}

Tensor log_probability_of_improvement(const Tensor& mean, const Tensor& sd, const Tensor& best) {
  const Tensor z = (best - mean) / sd;
  return where(z < tail_start, log_pdf(z) - log(1 / fraction_from_second_term(-z) - z),
               log(normal_cdf(z)));
}

// A draw from the prior, as a sum of random cosines, and then the posterior mean of what it gets
// wrong at the data (Wilson and others 2020, "Efficiently sampling functions from Gaussian process
// posteriors").
RowFunction draw_function(const GpModel& model, Rng& rng, Index features) {
  if (model.is_sparse() || model.sites.directions.defined() || features < 1) {
    fail("draw_function", "needs an exact Gaussian process without slopes, and some features.");
  }
  const Tensor points = model.sites.points;
  const Tensor frequencies = draw_frequencies(model.kernel, points.shape(1), features, rng);
  const Tensor phases = rng.uniform({features}, 0, 2 * pi);
  const Tensor heights =
      rng.normal({features}) * sqrt(2 * model.kernel.variance.value() / features);
  const auto prior = [=](const Tensor& z) {
    return matmul(cos(matmul(z, frequencies) + phases), heights);
  };
  const Tensor noise = sqrt(model.noise + model.jitter) * rng.normal({points.shape(0)});
  GpModel correction = model;
  correction.weights = linalg::cholesky_solve(model.factor, model.targets - prior(points) - noise);
  return [=](const Tensor& x) {
    const Tensor z = correction.x_scaling(as_rows("draw_function", x, points.shape(1)));
    return correction.mean(x) + correction.y_scaling.scale * prior(z);
  };
}

// With x = sin^2 of an angle, the search has no bounds and yet can end on a face of the cube.
Tensor maximize_on_cube(const RowFunction& function, const Tensor& candidates, Index starts) {
  const Untaped untaped;
  const Tensor heights = function(checked_inputs("maximize_on_cube", candidates));
  const Tensor order = slice(argsort(-heights), 0, 0, std::max<Index>(starts, 1));
  const Tensor angles = asin(sqrt(clamp(gather(candidates, order), 1e-6, 1 - 1e-6)));
  const auto point = [](const Tensor& angle) { return unsqueeze(square(sin(angle)), 0); };
  const auto objective = compile_closure([&](const Tensor& angle) {
    return value_and_grad([&](const Tensor& at) { return -sum(function(point(at))); }, angle);
  });
  Tensors ends(order.size());
  std::vector<double> values(ends.size());
  const auto descend = [&](Index i) {
    double before = HUGE_VAL;  // rounding in a GP's variance would hide a vanishing gradient
    const auto still_gains = [&](const nn::MinimizeReport& now) {
      return std::exchange(before, now.value) - now.value > 1e-7 * std::abs(now.value);
    };
    const auto found = nn::minimize_vector(std::cref(objective), dense(select(angles, 0, i)),
                                           {.max_iterations = 60, .monitor = still_gains});
    ends[i] = found.x;
    values[i] = found.value;
  };
  require_same_on_ranks("maximize_on_cube", {heights});
  spread_jobs(order.size(), thread_count(), descend, results_in(ends, values));
  const Tensor x = point(ends[std::ranges::min_element(values) - values.begin()]);
  return where(x < 1e-7, 0.0, where(x > 1 - 1e-7, 1.0, x));
}

}  // namespace reel::prob
