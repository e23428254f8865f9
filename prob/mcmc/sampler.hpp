// Markov chain Monte Carlo. Most programs need one call:
//
//   Posterior posterior = nuts(log_joint, Schools{...}, rng);
//   std::cout << posterior;   // the summary, and advice if anything is wrong
//
// Chains run in parallel, each on its own random stream, so the draws do not depend on the threads.
#pragma once

#include <reel/engine/ops/creation.hpp>
#include <reel/prob/mcmc/posterior.hpp>

namespace reel::prob {

enum class MetricKind : std::uint8_t {
  automatic,  // dense for Metropolis in up to 100 dimensions, otherwise diagonal
  diagonal,
  dense,  // also learns correlations, at a cost of size^2 a step
};

struct SamplerOptions {
  Index chains = 4;
  Index warmup = 1000;
  Index draws = 1000;  // for each chain
  MetricKind metric = MetricKind::automatic;
  // A higher one gives shorter steps. 0 is 0.8, or for Metropolis 0.44 to 0.23 by dimension.
  double target_acceptance = 0;
  int max_depth = 10;  // NUTS takes fewer than 2^max_depth steps for a draw
  // For each draw: HMC's leapfrog steps, or Metropolis's proposals. 0 suits them to the target.
  Index steps = 0;
  // Chains start up to this far from the given start in each free coordinate, so that comparing
  // them means something. 0 starts them all exactly there.
  double spread = 2;
  // The `states` of an earlier run, to go on from without warm-up. They set the number of chains.
  std::vector<ChainState> resume;
  // False calls the density from one thread only. One that compiles is never called by the chains.
  bool thread_safe = false;
  // Called after each iteration of any chain, by one thread at a time. Return false to stop.
  std::function<bool(Index done, Index total)> monitor;
};

// For control over the stages: compile once, start, and run, stop and go on at will.
class Sampler {
 public:
  Sampler(Algorithm algorithm, Target target, SamplerOptions options = {});
  ~Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;

  // Makes new chains. If one finds no start with a finite density, a NumericalError says why.
  void start(Rng& rng);

  // Returns false if the monitor stopped it. Calling it again gives the draws of an unbroken run.
  bool run();
  void extend(Index draws);  // asks for that many more in each chain

  Draws draws() const;  // as many as every chain has reached

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

Posterior sample(Algorithm algorithm, const Target& target, Rng& rng,
                 const SamplerOptions& options = {});

// `log_joint` takes a tree like `start` and returns one number. It may capture its data.
template <class LogJoint, class Tree>
Posterior nuts(const LogJoint& log_joint, const Tree& start, Rng& rng,
               const SamplerOptions& options = {}) {
  return sample(Algorithm::nuts, make_target(log_joint, start), rng, options);
}

template <class LogJoint, class Tree>
Posterior hmc(const LogJoint& log_joint, const Tree& start, Rng& rng,
              const SamplerOptions& options = {}) {
  return sample(Algorithm::hmc, make_target(log_joint, start), rng, options);
}

// Here `log_joint` may also return a plain double, such as one from a simulator, and the tree may
// be a std::vector<double>.
template <class LogJoint, class Tree>
Posterior metropolis(const LogJoint& log_joint, const Tree& start, Rng& rng,
                     const SamplerOptions& options = {}) {
  if constexpr (std::is_same_v<Tree, std::vector<double>>) {
    const auto on_tensor = [&](const Tensor& x) { return log_joint(x.to_vector()); };
    return metropolis(on_tensor, tensor(start), rng, options);
  } else {
    const auto as_tensor = [&](const Tree& tree) { return Argument(log_joint(tree)).as_float(); };
    return sample(Algorithm::metropolis, make_target(as_tensor, start), rng, options);
  }
}

}  // namespace reel::prob
