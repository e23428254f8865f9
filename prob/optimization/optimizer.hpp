// Bayesian optimisation: finding the best inputs of a costly function in few runs. A Gaussian
// process is fitted to the runs so far, and the next one goes where it promises most.
//
//   BayesianOptimizer optimizer(inputs);
//   const Tensor points = optimizer.ask(4);   // [4, inputs], to be run anywhere
//   optimizer.tell(points, outputs);          // NaN for a run that failed
//
// Only the inputs' ranges matter: see `search_range`.
#pragma once

#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/prediction.hpp>
#include <reel/prob/sensitivity/inputs.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {

enum class Acquisition : std::uint8_t {
  expected_improvement,  // as its logarithm
  confidence_bound,      // mean - exploration sd
  thompson,              // a function drawn from the posterior
};

struct OptimizerOptions {
  bool maximize = false;
  Acquisition acquisition = Acquisition::expected_improvement;
  double exploration = 2;
  std::optional<double> noise_sd;     // of a run; learnt if it is not given
  std::optional<Index> initial_runs;  // from Sobol's sequence; by default 2 inputs + 2, up to 24
  std::uint64_t seed = 0;
};

// An input as a uniform or log-uniform one. Where it has no bound, the search ends at its 0.1% or
// 99.9% quantile.
Input search_range(const Input& input);

struct BestRun {
  Index run = 0;  // counted among all that were told
  Tensor point;
  double observed = 0;
  double estimate = 0, sd = 0;  // of the objective there, without the noise
  double noise_sd = 0;
};

// A savable tree. Its answers depend only on its options and on the runs that it knows of.
class BayesianOptimizer {
 public:
  BayesianOptimizer() = default;
  explicit BayesianOptimizer(const Inputs& inputs, const OptimizerOptions& options = {});

  // [count, inputs]. These are pending until they are told, and later points keep clear of them.
  // `monitor` hears how many are ready, and may return false to get just those.
  Tensor ask(Index count = 1, const std::function<bool(Index)>& monitor = {});

  // Any runs, asked for or not, even beyond the ranges. Failed ones teach it where not to go.
  void tell(const Tensor& points, const Tensor& outputs);
  void add_pending(const Tensor& points);  // runs under way that `ask` did not give

  // With noise the best observation is partly luck, so this is the run with the best estimate.
  BestRun best() const;
  Prediction predict(const Tensor& points) const;  // fits the model anew

  Index initial_runs() const;
  bool has_model() const;  // false while it is still filling the space
  const Inputs& ranges() const { return ranges_; }
  const Tensor& points() const { return points_; }
  const Tensor& outputs() const { return outputs_; }
  const Tensor& pending() const { return pending_; }

  static constexpr Index most_runs = 3000;  // told and pending

  constexpr auto fields() { return std::tie(ranges_, options_, points_, outputs_, pending_); }

 private:
  Tensor checked(std::string_view operation, const Tensor& points) const;

  Inputs ranges_;
  OptimizerOptions options_;
  Frozen points_, outputs_, pending_;
};

// Asks, runs and tells, a batch at a time, until `optimizer` knows of that many runs.
BestRun optimize(const Simulator& simulator, BayesianOptimizer& optimizer, Index runs,
                 Index batch = 1);

}  // namespace reel::prob
