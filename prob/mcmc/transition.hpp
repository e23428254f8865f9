// One step of a Markov chain that leaves the target unchanged. There is one in each of
// metropolis.cpp, hmc.cpp and nuts.cpp.
#pragma once

#include <reel/prob/mcmc/metric.hpp>
#include <reel/prob/mcmc/stream.hpp>

namespace reel::prob {

struct Point {
  Vector x;
  Vector gradient;  // empty for Metropolis
  double log_density = 0;
};

// What a transition works with. Warm-up tunes the metric and the step size.
struct Walker {
  RawFunction density;
  Stream random;
  Point point;
  Metric metric;
  double step_size = 1;

  void evaluate(Point& at) { at.log_density = density(at.x.data(), at.gradient.data()); }
};

// What happened on the way to one draw.
struct Outcome {
  double acceptance = 0;  // the mean probability of accepting a point that was tried
  double energy = 0;
  Index steps = 0;  // evaluations of the density
  int depth = 0;
  bool divergent = false;  // the integrator lost the trajectory, or met a NaN
};

class Transition {
 public:
  virtual ~Transition() = default;
  virtual Outcome advance(Walker& walker) = 0;
};

std::unique_ptr<Transition> metropolis_transition(Index proposals);
std::unique_ptr<Transition> hmc_transition(Index steps);  // 0 suits them to the step size
std::unique_ptr<Transition> nuts_transition(Index size, int max_depth);

}  // namespace reel::prob
