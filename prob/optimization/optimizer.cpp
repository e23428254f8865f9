#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/prob/optimization/proposal.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/subsets.hpp>
#include <reel/prob/sensitivity/designs.hpp>

namespace reel::prob {
namespace {

// Streams of their own, apart from any design that the user made with the same seed.
Rng stream(std::uint64_t seed, Index number) { return Rng(seed + (number << 32)).split(); }

Belief belief_of(const BayesianOptimizer& optimizer, const OptimizerOptions& options) {
  const Tensor kept = successful_runs(optimizer.outputs());
  if (kept.size() == 0) fail("BayesianOptimizer", "has no run that succeeded.");
  Rng rng = stream(options.seed, 0);
  const Tensor y = gather(optimizer.outputs(), kept);
  return fit_belief(to_unit_cube(optimizer.ranges(), gather(optimizer.points(), kept)),
                    options.maximize ? -y : y, options.noise_sd, rng);
}

Tensor within_ranges(const Inputs& ranges, const Tensor& unit) {  // despite rounding
  const Tensor ends = from_unit_cube(ranges, ones({2, unit.shape(1)}) * matrix({{0}, {1}}));
  return minimum(maximum(from_unit_cube(ranges, unit), select(ends, 0, 0)), select(ends, 0, 1));
}

// The next points of the sequence. Any that are known are passed over, in case runs were dropped.
Tensor space_filling(const Tensor& known, Index count, std::uint64_t seed) {
  Rng rng = stream(seed, 0);
  const Index done = known.shape(0);
  Tensor next = slice(scrambled_sobol(2 * done + count, known.shape(1), rng), 0, done, to_end);
  if (done > 0)
    next = gather(next, positions_where(min(squared_distances(next, known), 1) > 1e-12));
  return concat({slice(next, 0, 0, count),
                 rng.uniform({std::max<Index>(count - next.shape(0), 0), known.shape(1)})});
}

}  // namespace

Input search_range(const Input& input) {
  const Tensor ends = input.quantile(tensor({0.001, 0.999}));
  const bool has_low = std::isfinite(input.low) && input.family != Input::Family::log_normal;
  const double low = has_low ? input.low : ends.at({0});
  const double high = std::isfinite(input.high) ? input.high : ends.at({1});
  const bool in_logarithms =
      input.family == Input::Family::log_uniform || input.family == Input::Family::log_normal;
  return (in_logarithms ? Input::log_uniform : Input::uniform)(input.name, low, high);
}

BayesianOptimizer::BayesianOptimizer(const Inputs& inputs, const OptimizerOptions& options)
    : options_(options),
      points_(zeros({0, std::ssize(inputs)})),
      outputs_(zeros({0})),
      pending_(points_) {
  if (inputs.empty()) fail("BayesianOptimizer", "needs at least one input.");
  for (const double setting : {options.exploration, options.noise_sd.value_or(0),
                               static_cast<double>(options.initial_runs.value_or(0))}) {
    if (setting >= 0 && std::isfinite(setting)) continue;
    fail("BayesianOptimizer",
         "needs exploration, noise_sd and initial_runs to be finite and not negative, got {}.",
         setting);
  }
  for (const Input& input : inputs) ranges_.push_back(search_range(input));
}

Index BayesianOptimizer::initial_runs() const {
  return options_.initial_runs.value_or(std::min<Index>(2 * std::ssize(ranges_) + 2, 24));
}

bool BayesianOptimizer::has_model() const {
  const Tensor y = gather(outputs_, successful_runs(outputs_));
  return outputs_.size() >= initial_runs() && y.size() >= 3 && min(y).item() < max(y).item();
}

Tensor BayesianOptimizer::ask(Index count, const std::function<bool(Index)>& monitor) {
  const Untaped untaped;
  const Index known = points_.shape(0) + pending_.shape(0);
  if (count < 1 || count > most_runs - known) {
    fail("ask", "takes at most {} runs in all, and has {}, so it cannot give {} more.", most_runs,
         known, count);
  }
  const Tensor told = to_unit_cube(ranges_, points_), waiting = to_unit_cube(ranges_, pending_);
  Tensor chosen;
  if (has_model()) {
    Rng rng = stream(options_.seed, known);
    const Tensor succeeded = is_finite(outputs_);
    Knowledge knowledge{.objective = belief_of(*this, options_).process,
                        .failed = gather(told, positions_where(!succeeded)),
                        .pending = waiting};
    if (knowledge.failed.size() > 0) knowledge.success = fit_success(told, succeeded, rng);
    for (Index ready = 1; ready <= count; ++ready) {
      knowledge.pending = concat({knowledge.pending, propose(knowledge, options_, rng)});
      if (monitor && !monitor(ready)) break;
    }
    chosen = slice(knowledge.pending, 0, waiting.shape(0), to_end);
  } else {
    chosen = space_filling(concat({told, waiting}), count, options_.seed);
  }
  Tensor points = within_ranges(ranges_, chosen);
  pending_ = concat({pending_, points});
  return points;
}

Tensor BayesianOptimizer::checked(std::string_view operation, const Tensor& points) const {
  const Index inputs = std::ssize(ranges_);
  const bool is_one_run = points.rank() == 1 && points.size() == inputs;
  Tensor rows =
      cast(as_rows(operation, is_one_run ? unsqueeze(points, 0) : points), DType::float64);
  if (rows.shape(1) != inputs) fail(operation, "needs [runs, {}], got {}.", inputs, points.shape());
  const Tensor is_bad = flatten(!is_finite(to_unit_cube(ranges_, rows)));
  for (const Index at : positions_where(is_bad).to_vector<Index>()) {
    fail(operation, "{} is {}, so it cannot be {}, as in row {} (counting from 0).",
         ranges_[at % inputs].name, ranges_[at % inputs], flatten(rows).at({at}), at / inputs);
  }
  return rows;
}

void BayesianOptimizer::add_pending(const Tensor& points) {
  pending_ = concat({pending_, checked("add_pending", points)});
}

void BayesianOptimizer::tell(const Tensor& points, const Tensor& outputs) {
  const Tensor rows = checked("tell", points), values = cast(flatten(outputs), DType::float64);
  check_one_per_run("tell", values, rows.shape(0));
  if (rows.shape(0) == 0) return;
  if (points_.shape(0) + rows.shape(0) > most_runs) {
    fail("tell", "takes at most {} runs, got {}.", most_runs, points_.shape(0) + rows.shape(0));
  }
  points_ = concat({points_, rows});
  outputs_ = concat({outputs_, where(is_finite(values), values, NAN)});
  // Each run settles the nearest pending one, even if a file has rounded its numbers.
  const Tensor unit = to_unit_cube(ranges_, rows);
  for (Index i = 0; i < rows.shape(0) && pending_.size() > 0; ++i) {
    const Tensor gaps = max(abs(to_unit_cube(ranges_, pending_) - select(unit, 0, i)), 1);
    if (min(gaps).item() > 1e-3) continue;
    pending_ = gather(pending_, positions_where(arange(gaps.size()) != argmin(gaps)));
  }
}

Prediction BayesianOptimizer::predict(const Tensor& points) const {
  const Tensor unit = to_unit_cube(ranges_, checked("predict", points));
  Prediction prediction = belief_of(*this, options_).predict(unit);
  if (options_.maximize) prediction.mean = -prediction.mean;
  return prediction;
}

BestRun BayesianOptimizer::best() const {
  const Tensor kept = successful_runs(outputs_);
  const Prediction at = predict(gather(points_, kept));
  // An estimate is no better than the noise allows, so without noise the observations decide.
  const Tensor observed = gather(outputs_, kept);
  const bool is_noisy = (min(at.noise_variance) > 1e-6 * variance(observed)).item() != 0;
  const Tensor values = is_noisy ? at.mean : observed;
  const auto i = static_cast<Index>(argmin(options_.maximize ? -values : values).item());
  const auto run = static_cast<Index>(kept.at({i}));
  return {run,
          select(points_, 0, run),
          observed.at({i}),
          values.at({i}),
          std::sqrt(at.model_variance.at({i})),
          std::sqrt(at.noise_variance.at({i}))};
}

BestRun optimize(const Simulator& simulator, BayesianOptimizer& optimizer, Index runs,
                 Index batch) {
  if (runs > BayesianOptimizer::most_runs) {
    fail("optimize", "takes at most {} runs, got {}.", BayesianOptimizer::most_runs, runs);
  }
  while (optimizer.outputs().size() < runs) {
    const Tensor points = optimizer.ask(std::min(batch, runs - optimizer.outputs().size()));
    optimizer.tell(points, simulator.run(points));
  }
  return optimizer.best();
}

}  // namespace reel::prob
