// Hamiltonian Monte Carlo (Duane and others, 1987): follow a trajectory, and accept its end with
// probability exp(-the rise in energy). Its length is random, since a fixed one can match a period
// of the motion and return to where it began.
#include <algorithm>
#include <numbers>
#include <reel/prob/mcmc/leapfrog.hpp>

namespace reel::prob {
namespace {

class Hmc final : public Transition {
 public:
  explicit Hmc(Index steps) : steps_(steps) {}

  Outcome advance(Walker& walker) override {
    // Half a period of a standard normal is pi, so the mean length is the quarter that forgets x.
    const double chance = walker.random.uniform();
    const double suited = std::min(std::ceil(chance * std::numbers::pi / walker.step_size), 1024.0);
    const Index steps = steps_ > 0 ? steps_ : static_cast<Index>(suited);
    const double step_size = walker.step_size * (steps_ > 0 ? 0.8 + 0.4 * chance : 1);

    particle_.launch(walker);
    Outcome outcome{.energy = particle_.energy()};
    double rise = 0;
    for (; outcome.steps < steps && !outcome.divergent; ++outcome.steps) {
      particle_.leapfrog(walker, step_size);
      rise = particle_.energy() - outcome.energy;
      outcome.divergent = rise > divergent_energy;
    }
    outcome.acceptance = std::min(1.0, std::exp(-rise));
    if (walker.random.uniform() < outcome.acceptance) {
      std::swap<Point>(walker.point, particle_);
      outcome.energy += rise;
    }
    return outcome;
  }

 private:
  Index steps_;
  Particle particle_;
};

}  // namespace

std::unique_ptr<Transition> hmc_transition(Index steps) { return std::make_unique<Hmc>(steps); }

}  // namespace reel::prob
