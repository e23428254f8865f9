// Random-walk Metropolis: propose a Gaussian step, and take it with probability p(new) / p(old).
// With the metric learned in warm-up it is the adaptive method of Haario and others (2001).
#include <cmath>
#include <reel/prob/mcmc/transition.hpp>

namespace reel::prob {
namespace {

class Metropolis final : public Transition {
 public:
  explicit Metropolis(Index proposals) : proposals_(proposals) {}

  Outcome advance(Walker& walker) override {
    double accepted = 0;
    direction_.resize(walker.point.x.size());
    for (Index proposal = 0; proposal < proposals_; ++proposal) {
      for (double& component : direction_) component = walker.random.normal();
      candidate_.x = walker.point.x;
      walker.metric.move(candidate_.x, walker.step_size, direction_);
      walker.evaluate(candidate_);
      if (!std::isfinite(candidate_.log_density)) continue;
      const double ratio = std::exp(candidate_.log_density - walker.point.log_density);
      accepted += std::min(1.0, ratio);
      if (walker.random.uniform() < ratio) std::swap(walker.point, candidate_);
    }
    return {.acceptance = accepted / static_cast<double>(proposals_),
            .energy = -walker.point.log_density,
            .steps = proposals_};
  }

 private:
  Index proposals_;
  Vector direction_;
  Point candidate_;
};

}  // namespace

std::unique_ptr<Transition> metropolis_transition(Index proposals) {
  return std::make_unique<Metropolis>(proposals);
}

}  // namespace reel::prob
