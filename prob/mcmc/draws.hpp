// What a run of the chains gives.
#pragma once

#include <reel/engine/random/rng.hpp>
#include <reel/prob/distributions/target.hpp>

namespace reel::prob {

enum class Algorithm : std::uint8_t { nuts, hmc, metropolis };

std::string to_string(Algorithm algorithm);

// Where a chain stands after warm-up or later. It can be saved, and a new run can resume from it.
struct ChainState {
  Tensor position;  // a free vector
  Tensor scales;    // and
  Tensor shape;     // of the metric: see metric.hpp
  double step_size = 0;
  Rng rng;
};

struct Draws {
  Algorithm algorithm = Algorithm::nuts;
  Index warmup = 0;
  int max_depth = 0;
  double target_acceptance = 0;

  Quantities quantities;  // each is [chains, draws, its own shape...]
  Tensor free;            // [chains, draws, the target's size]

  // Each is [chains, draws].
  Tensor log_density, acceptance, energy, steps, depth, divergent;

  std::vector<ChainState> states;  // empty if warm-up was cut short
  Index evaluations = 0;           // of the density, in all chains and with warm-up
  bool interrupted = false;
  std::string eager_reason;  // why the density could not be compiled, if so

  Index chains() const { return free.shape(0); }
  Index length() const { return free.shape(1); }  // of each chain

  // One quantity, with the chains end to end: [chains * draws, its own shape...].
  Tensor operator[](std::string_view name) const;

  // Every element of every quantity: "mu", "z[1]", ..., and their values as [chains, draws, names].
  std::vector<std::string> names() const;
  Tensor table() const;

  // Posterior predictive draws: simulate(parameters, rng) at `count` evenly spaced draws, stacked.
  // `like` is the tree that the target was made from.
  template <class Tree, class Simulate>
  Tensor predict(const Tree& like, const Simulate& simulate, Rng& rng, Index count = 1000) const {
    const auto at_free = [&](const Tensor& x, Rng& own) {
      return simulate(unflatten_parameters(x, like), own);
    };
    return predict_from_free(at_free, rng, count);
  }
  Tensor predict_from_free(const std::function<Tensor(const Tensor&, Rng&)>& simulate, Rng& rng,
                           Index count) const;
};

// One chain, counted from 0, in CmdStan's format.
std::string stan_csv(const Draws& draws, Index chain);

}  // namespace reel::prob
