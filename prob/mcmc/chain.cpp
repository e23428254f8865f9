#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/prob/mcmc/chain.hpp>

namespace reel::prob {
namespace {

constexpr int start_attempts = 100;

std::unique_ptr<Transition> transition_for(Algorithm algorithm, const SamplerOptions& options,
                                           Index size) {
  if (algorithm == Algorithm::nuts) return nuts_transition(size, options.max_depth);
  if (algorithm == Algorithm::hmc) return hmc_transition(options.steps);
  return metropolis_transition(options.steps);
}

}  // namespace

Chain::Chain(Algorithm algorithm, const SamplerOptions& options, RawFunction density, Rng rng)
    : algorithm_(algorithm),
      options_(options),
      walker_{std::move(density), Stream(std::move(rng))} {}

bool Chain::try_start(const Vector& x) {
  Point& point = walker_.point;
  point = {x, Vector(algorithm_ == Algorithm::metropolis ? 0 : x.size())};
  walker_.evaluate(point);
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!is_finite(point.log_density) || !std::ranges::all_of(point.gradient, is_finite))
    return false;
  transition_ = transition_for(algorithm_, options_, std::ssize(x));
  record_.positions.reserve(options_.draws * x.size());
  record_.statistics.reserve(options_.draws * Record::count);
  return true;
}

// The later attempts close in on the given start, and the last is exactly there.
void Chain::start(const Target& target) {
  const Vector centre = target.start.to_vector();
  const int attempts = options_.spread > 0 ? start_attempts : 1;
  for (int attempt = 1; attempt <= attempts; ++attempt) {
    const double narrowing = std::pow(0.8, std::max(0, attempt - attempts / 2));
    const double spread = attempt == attempts ? 0 : options_.spread * narrowing;
    Vector x = centre;
    for (double& coordinate : x) coordinate += spread * (2 * walker_.random.uniform() - 1);
    if (!try_start(x)) continue;
    adaptation_.emplace(walker_, AdaptationPlan{options_.warmup, options_.target_acceptance,
                                                options_.metric == MetricKind::dense});
    return;
  }
  fail<NumericalError>(
      to_string(algorithm_),
      "found no start with a finite density{}. At the given start, {}. Check the data and the "
      "constraints, or give another start.",
      attempts > 1 ? fmt::format(" in {} attempts", attempts) : "",
      explain_failure(target, centre, algorithm_ != Algorithm::metropolis));
}

void Chain::resume(const ChainState& state, const Target& target) {
  const Index size = target.size();
  if (state.position.size() != size || state.scales.size() != size ||
      (state.shape.size() != 0 && state.shape.size() != size * size) || !(state.step_size > 0)) {
    fail(to_string(algorithm_), "cannot resume: the state is not of a chain in {} dimensions.",
         size);
  }
  const Vector x = state.position.to_vector();
  if (!try_start(x)) {
    fail<NumericalError>(to_string(algorithm_), "cannot resume: {}.",
                         explain_failure(target, x, algorithm_ != Algorithm::metropolis));
  }
  walker_.metric = {state.scales.to_vector(), state.shape.to_vector()};
  walker_.step_size = state.step_size;
}

void Chain::iterate() {
  const Outcome outcome = transition_->advance(walker_);
  record_.evaluations += outcome.steps;
  if (iterations_++ < options_.warmup && adaptation_) return adaptation_->update(walker_, outcome);
  const Point& point = walker_.point;
  record_.positions.insert(record_.positions.end(), point.x.begin(), point.x.end());
  record_.statistics.insert(
      record_.statistics.end(),
      {point.log_density, outcome.acceptance, outcome.energy, static_cast<double>(outcome.steps),
       static_cast<double>(outcome.depth), outcome.divergent ? 1.0 : 0.0});
}

ChainState Chain::state() const {
  return {tensor(walker_.point.x), tensor(walker_.metric.scales), tensor(walker_.metric.shape),
          walker_.step_size, walker_.random.rng()};
}

}  // namespace reel::prob
