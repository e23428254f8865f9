// Hamiltonian dynamics: a particle with potential energy -log p(x) and kinetic energy |momentum|^2
// / 2. Exact motion would keep their sum, and so the density, unchanged.
#pragma once

#include <cmath>
#include <reel/prob/mcmc/transition.hpp>

namespace reel::prob {

// A rise in energy beyond this means that the integrator has left the true path for good.
constexpr double divergent_energy = 1000;

struct Particle : Point {
  Vector momentum;

  // At the walker's point, with a fresh momentum.
  void launch(Walker& walker) {
    static_cast<Point&>(*this) = walker.point;
    momentum.resize(x.size());
    for (double& component : momentum) component = walker.random.normal();
  }

  // Infinite wherever the density or its gradient is not finite, so such a point is never taken.
  double energy() const {
    double twice_kinetic = 0;
    for (const double component : momentum) twice_kinetic += component * component;
    const double total = twice_kinetic / 2 - log_density;
    return std::isfinite(total) ? total : HUGE_VAL;
  }

  // Half a kick, a drift and half a kick. It is reversible and keeps volume, so that accepting by
  // the change in energy alone corrects its error exactly.
  void leapfrog(Walker& walker, double step) {
    walker.metric.push(momentum, step / 2, gradient);
    walker.metric.move(x, step, momentum);
    walker.evaluate(*this);
    walker.metric.push(momentum, step / 2, gradient);
  }
};

}  // namespace reel::prob
