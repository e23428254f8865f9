// One chain: it finds a start, warms up, and then keeps its draws.
#pragma once

#include <reel/prob/mcmc/adaptation.hpp>
#include <reel/prob/mcmc/sampler.hpp>

namespace reel::prob {

// Chains on different threads must not share a cache line.
class alignas(128) Chain {
 public:
  // The options have no automatic values left. They must outlive the chain.
  Chain(Algorithm algorithm, const SamplerOptions& options, RawFunction density, Rng rng);

  void start(const Target& target);
  void resume(const ChainState& state, const Target& target);
  void iterate();

  Index iterations() const { return iterations_; }
  ChainState state() const;

  struct Record {
    Vector positions;
    Vector statistics;  // `count` for each draw, in the order of Draws' members
    Index evaluations = 0;
    static constexpr Index count = 6;
  };
  const Record& record() const { return record_; }

  // What the other ranks are told of it: enough for `record` and `state`.
  auto fields() {
    return std::tie(iterations_, record_, walker_.point, walker_.metric, walker_.step_size,
                    walker_.random);
  }

 private:
  bool try_start(const Vector& x);

  Algorithm algorithm_;
  const SamplerOptions& options_;
  Walker walker_;
  std::unique_ptr<Transition> transition_;
  std::optional<Adaptation> adaptation_;
  Index iterations_ = 0;
  Record record_;
};

}  // namespace reel::prob
