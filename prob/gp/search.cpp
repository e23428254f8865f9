#include <algorithm>
#include <cmath>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/prob/gp/search.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {
namespace {

using Role = Hyperparameter::Role;

// Up to this size, one start for each thread is faster than sharing the work of each.
constexpr Index most_for_parallel_starts = 200;

// For the gradient per observation. A relative test alone would ask too much of a warm start.
constexpr double flat_enough = 1e-5;

// A length that the data cannot pin down would drift for ever, so far from 1 it meets a soft wall.
Tensor beyond_bounds(Candidate candidate, double limit) {
  Tensors logarithms{candidate.noise.logarithm};
  for_each_term(candidate.kernel, [&](const Kernel& term) {
    for (const Hyperparameter* setting : {&term.variance, &term.length, &term.mixture}) {
      if (setting->logarithm.defined() && setting->role != Role::fixed) {
        logarithms.push_back(setting->logarithm);
      }
    }
  });
  logarithms[0] = relu(logarithms[0]);  // from below, the noise has its floor
  return sum(square(relu(abs(join(logarithms)) - limit)));
}

// Gives a hyperparameter its shape and, if it is automatic, its value.
void settle(Hyperparameter& setting, const Tensor& usual) {
  if (!setting.logarithm.defined()) return;
  const Tensor given =
      setting.logarithm.size() == 1 ? reshape(setting.logarithm, {}) : setting.logarithm;
  setting.logarithm = setting.role == Role::automatic
                          ? log(usual)
                          : cast(broadcast_to(given, usual.shape()), DType::float64);
  if (all(is_finite(setting.logarithm)).item() == 0) {
    fail("fit", "a kernel needs positive, finite hyperparameters, got {}.", setting.value());
  }
  if (setting.role == Role::automatic) setting.role = Role::start;
}

// The variances of a product multiply, so only those of its first factor need be free.
void fix_spare_variances(Kernel& kernel) {
  for (Kernel& part : kernel.parts) {
    const bool spare = kernel.kind == Kernel::Kind::product && &part != kernel.parts.data();
    if (spare && part.variance.role == Role::automatic && part.parts.empty()) {
      part.variance.role = Role::fixed;
    }
    fix_spare_variances(part);
  }
}

void shake(Hyperparameter& setting, double centre, Rng& rng) {
  if (!setting.logarithm.defined() || setting.role == Role::fixed) return;
  const Tensor each = 0.5 * rng.normal(setting.logarithm.shape());
  setting.logarithm += centre + rng.normal({}) + each;
}

// Between some of the rows and their nearest neighbours.
struct Neighbours {
  double gap;    // the median distance, among rows that differ
  double noise;  // half the mean squared difference in y, which the noise variance cannot exceed
};

Neighbours compare_neighbours(const Tensor& x, const Tensor& y) {
  const Tensor some = slice(arange(y.size()), 0, 0, to_end, 1 + y.size() / 256);
  const Tensor squares = squared_distances(gather(x, some), x);
  const Tensor nearest = argmin(where(unsqueeze(some, 1) == arange(y.size()), INFINITY, squares));
  const Tensor gaps = sort(min(where(squares > 0, squares, INFINITY), 1));
  return {std::sqrt(gaps.at({gaps.size() / 2})),
          mean(square(gather(y, some) - gather(y, nearest))).item() / 2};
}

}  // namespace

Search::Search(const GaussianProcess& method, const Tensor& given_x, const Tensor& given_y)
    : method(method),
      x(cast(checked_inputs("fit", given_x), DType::float64)),
      y(cast(checked_targets("fit", given_y, x.shape(0)), DType::float64)) {
  if (!(method.noise_floor > 0) || method.restarts < 0 || method.max_iterations < 0) {
    fail("fit", "needs a positive noise floor, and no negative restarts or iterations.");
  }
  const Tensor& noise = method.noise.logarithm;
  if (noise.defined() && (noise.size() != 1 || !(noise.item() < INFINITY))) {
    fail("fit", "needs one finite noise variance, of 0 or more, got {}.", method.noise.value());
  }
  const auto scaling = method.standardise ? standard_scaling : no_scaling;
  x_scaling = scaling(x);
  y_scaling = scaling(y);
  x = x_scaling(x);
  y = y_scaling(y);
  const double spread = variance(y).item();
  floor_ = method.noise_floor * (spread > 0 ? spread : 1);
}

Tensor Search::noise_of(const Hyperparameter& noise) const {
  return noise.role == Role::fixed ? noise.value() : floor_ + noise.value();
}

std::vector<Candidate> Search::starts(const Tensor& x, const Tensor& y) const {
  const Index inputs = x.shape(1);
  const double usual_noise = 0.1 * floor_ / method.noise_floor;
  Hyperparameter noise = usual_noise;
  if (method.noise.logarithm.defined()) {
    const double given = (method.noise.value() / square(y_scaling.scale)).item();
    noise = std::max(method.noise.role == Role::fixed ? given : given - floor_, floor_);
    noise.role = method.noise.role;
  }
  Kernel kernel = rescaled(method.kernel, 1 / x_scaling.scale, 1 / y_scaling.scale);
  fix_spare_variances(kernel);

  Rng rng = method_rng(method.seed);
  std::vector<std::vector<double>> periods;
  const auto period_guess = [&](std::size_t choice) {
    std::vector<double> guess;
    for (Index i = 0; i < inputs; ++i) {
      if (i == std::ssize(periods)) periods.push_back(likely_periods(select(x, 1, i), y));
      guess.push_back(periods[i][choice % periods[i].size()]);
    }
    return tensor(guess);
  };
  std::vector<Candidate> list;
  for (Index start = 0; start <= (method.max_iterations > 0 ? method.restarts : 0); ++start) {
    Candidate& next = list.emplace_back(Candidate{kernel, noise, usual_noise});
    std::size_t guesses = 0;
    for_each_term(next.kernel, [&](Kernel& term) {
      const bool must_guess =
          term.kind == Kernel::Kind::periodic && term.period.role == Role::automatic;
      settle(term.period, must_guess ? period_guess(start / 2 + guesses++) : ones({inputs}));
      settle(term.length, full({inputs}, std::sqrt(inputs)));  // so that r is near 1
      settle(term.variance, scalar(1));
      settle(term.mixture, scalar(1));
      if (start == 0) return;
      shake(term.length, term.kind == Kernel::Kind::periodic ? 0 : -1, rng);
      shake(term.variance, 0, rng);
    });
    if (start > 0) shake(next.noise, -2, rng);
  }
  return list;
}

// From a long length, detail much finer than it looks like noise, and no slope leads away from
// that. But neighbouring rows then agree more than such noise allows, and the length should start
// near their distance.
std::optional<Candidate> Search::finer_start(Candidate start, const Candidate& found,
                                             const Tensor& x, const Tensor& y) const {
  Kernel given = method.kernel;
  Index terms = 0, chosen = -1;  // the last whose length is a distance, and was left to the search
  for_each_term(given, [&](const Kernel& term) {
    const bool fades = term.kind < Kernel::Kind::linear && term.kind != Kernel::Kind::periodic;
    if (fades && term.length.role == Role::automatic) chosen = terms;
    ++terms;
  });
  if (chosen < 0 || found.noise.role == Role::fixed) return std::nullopt;

  const auto [gap, noise] = compare_neighbours(x, y);
  if (!std::isfinite(gap) || noise_of(found.noise).item() <= 2 * (noise + floor_))
    return std::nullopt;
  start.noise = noise / 2 + floor_;
  for_each_term(start.kernel, [&](Kernel& term) {
    if (chosen-- == 0) term.length = full({x.shape(1)}, 4 * gap);
  });
  return start;
}

Candidate Search::explore(const Tensor& x, const Tensor& y, const Evidence& evidence,
                          Index observations, const Tensor& inducing) {
  std::vector<Candidate> list = starts(x, y);
  for (Candidate& start : list) start.inducing = inducing;
  Candidate found = best_of(list, evidence, observations, method.max_iterations);
  if (method.max_iterations == 0 || stop == nn::Stop::interrupted) return found;
  const std::optional<Candidate> finer = finer_start(list[0], found, x, y);
  if (!finer) return found;

  // What was found is the other start, so it stays if the finer one fails or ends lower.
  const Tensor earlier = optima;
  found = best_of({found, *finer}, evidence, observations, method.max_iterations);
  optima = concat({earlier, slice(optima, 0, 1, to_end)});
  return found;
}

Candidate Search::best_of(const std::vector<Candidate>& starts, const Evidence& evidence,
                          Index observations, Index max_iterations) {
  if (max_iterations == 0) return starts[0];
  const auto count = static_cast<double>(observations);
  const auto loss = [&](const Candidate& candidate) {
    return beyond_bounds(candidate, method.standardise ? 12 : 40) - evidence(candidate) / count;
  };
  const auto objective = compile_closure([&](const Tensor& vector) {
    const auto [value, gradient] = value_and_grad(loss, unflatten_parameters(vector, starts[0]));
    return Differentiated<Tensor, Tensor>{value, nn::as_float64_vector(parameters(gradient))};
  });

  Tensors ends(starts.size());
  std::vector<nn::Stop> stops(starts.size());
  std::vector<double> heights(starts.size(), -INFINITY);
  std::vector<std::string> faults(starts.size(), "the likelihood is not finite.");
  const int workers = observations <= most_for_parallel_starts ? thread_count() : 1;
  const auto climb = [&](Index start) {
    const Tensor vector = nn::as_float64_vector(parameters(starts[start]));
    const auto estimate = nn::limited_memory_bfgs(50);
    nn::MinimizeOptions options{.max_iterations = max_iterations,
                                .gradient_tolerance = 1e-4,
                                .inverse_hessian = estimate.get()};
    options.monitor = [&](const nn::MinimizeReport& now) {
      return (!method.monitor || method.monitor(start, now)) && now.gradient_norm > flat_enough;
    };
    try {
      const nn::Minimum<Tensor> found = nn::minimize_vector(std::cref(objective), vector, options);
      ends[start] = found.x;
      stops[start] = found.gradient_norm <= flat_enough ? nn::Stop::converged : found.stop;
      if (found.stop != nn::Stop::bad_start) heights[start] = -found.value * count;
    } catch (const NumericalError& error) {
      faults[start] = error.what();
    }
  };
  require_same_on_ranks("a Gaussian process", {x, y, flatten_parameters(starts)});
  spread_jobs(std::ssize(starts), workers, climb, results_in(ends, stops, heights, faults));
  const auto best = std::ranges::max_element(heights) - heights.begin();
  if (std::isinf(heights[best])) fail<NumericalError>("fit", "no start worked: {}", faults[0]);
  optima = tensor(heights) - count * log(y_scaling.scale);
  stop = stops[best];
  return unflatten_parameters(ends[best], starts[0]);
}

GpModel Search::model_of(const Candidate& found) const {
  // The floor is for the search only.
  const bool is_given = method.noise.logarithm.defined() &&
                        (found.noise.role == Role::fixed || method.max_iterations == 0);
  return {.stop = stop,
          .optima = optima.defined() ? optima : zeros({0}),
          .x_scaling = x_scaling,
          .y_scaling = y_scaling,
          .kernel = found.kernel,
          .noise = is_given ? reshape(method.noise.value(), {}) / square(y_scaling.scale)
                            : noise_of(found.noise)};
}

}  // namespace reel::prob
