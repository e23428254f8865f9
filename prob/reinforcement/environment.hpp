// A world for an agent to act in. It is written with tensor ops, a row for each episode, so that
// many episodes run side by side in one compiled step.
#pragma once

#include <functional>
#include <reel/engine/random/rng.hpp>

namespace reel::prob {

struct StepResult {
  Tensor states;   // [episodes, state_size]
  Tensor rewards;  // [episodes]
  Tensor ended;    // [episodes], bool
};

struct Environment {
  Index state_size = 0;
  Index actions = 0;  // to choose from
  Index horizon = 0;  // the most steps in an episode
  std::function<Tensor(Index episodes, Rng& rng)> start;
  std::function<StepResult(const Tensor& states, const Tensor& actions, Rng& rng)> step;
};

// A pole hinged on a cart (Barto, Sutton and Anderson, 1983). A state is the cart's position and
// velocity, and the pole's angle and angular velocity. Action 0 pushes left and 1 right. Each step
// of 0.02 s earns 1, until the pole leans 12 degrees, the cart is 2.4 m out, or 500 have passed.
Environment cart_pole(DType dtype = DType::float64);

}  // namespace reel::prob
