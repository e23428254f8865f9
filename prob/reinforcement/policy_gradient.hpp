// Policy gradient with a baseline (Williams, 1992). The world is not differentiated: the gradient
// of the expected return is
//   E sum over t of (return from t on - baseline(state t)) grad log policy(action t | state t).
// Any baseline leaves that mean alone, and one near the expected return removes much of its noise.
//
//   const Environment world = cart_pole();
//   nn::Mlp policy({4, 32, 2}, rng);   // from a state to the logits of the actions
//   train_policy(policy, world, {.updates = 150});
//   Tensor returns = play(policy, world, 100, rng).returns();
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/options.hpp>
#include <reel/prob/reinforcement/environment.hpp>

namespace reel::prob {

// Each is [horizon, episodes, ...], with the state before each action. After an episode's end,
// `running` is false, the rewards are 0 and the state stays the last one that was acted in.
struct Episodes {
  Tensor states, actions, rewards, running;

  Tensor returns() const;  // [episodes]: the sum of the rewards
};

// Actions are drawn from the policy.
Episodes play(const nn::Mlp& policy, const Environment& world, Index episodes, Rng& rng);

// result[t] = rewards[t] + discount result[t + 1], along the first axis.
Tensor returns_to_go(const Tensor& rewards, double discount);

// Its gradient is minus the estimate above, as a mean over the episodes. `advantages` is the return
// less the baseline, [horizon, episodes], and is treated as a constant.
Tensor policy_loss(const nn::Mlp& policy, const Episodes& episodes, const Tensor& advantages);

struct PolicyTraining {
  Index updates = 150;
  Index episodes = 16;  // played for each update
  double discount = 0.99;
  double learning_rate = 0.02;  // Adam's, which falls linearly to zero
  bool baseline = true;         // a small network that learns the return from the state and time
  std::uint64_t seed = 0;
  nn::TrainMonitor monitor;  // its `loss` is the mean return
};

// Returns the mean return before each update. If that or a weight is not finite, this throws a
// NumericalError and leaves that update undone.
std::vector<double> train_policy(nn::Mlp& policy, const Environment& world,
                                 const PolicyTraining& options = {});

}  // namespace reel::prob
