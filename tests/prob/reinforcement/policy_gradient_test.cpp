#include <cmath>
#include <reel/engine/transforms.hpp>
#include <reel/prob/reinforcement/policy_gradient.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
using namespace prob;
namespace {

// Action 0 takes `prize` and ends the episode. Action 1 waits, and the prize doubles.
Environment waiting_game(double prize) {
  const auto start = [](Index episodes, Rng&) { return zeros({episodes, 1}); };
  const auto step = [prize](const Tensor& waited, const Tensor& actions, Rng&) {
    return StepResult{waited + 1, where(actions == 0, prize * pow(2.0, flatten(waited)), 0),
                      actions == 0};
  };
  return {.state_size = 1, .actions = 2, .horizon = 3, .start = start, .step = step};
}

}  // namespace

TEST_CASE("the cart-pole is symmetric in a mirror, and obeys Newton's laws") {
  Rng rng(1);
  const Environment world = cart_pole();
  const Tensor states = 0.2 * rng.normal({50, 4}), actions = rng.integers({50}, 2);
  const StepResult outcome = world.step(states, actions, rng);
  const StepResult mirrored = world.step(-states, 1 - actions, rng);
  CHECK(close(mirrored.states, -outcome.states));
  CHECK(same_bits(mirrored.ended, outcome.ended));

  // The total momentum changes by the force, and the pole turns by the torque about its hinge.
  const Tensor rates = (outcome.states - states) / 0.02;
  const Tensor angle = select(states, 1, 2), spin = select(states, 1, 3);
  const Tensor acceleration = select(rates, 1, 1), spin_rate = select(rates, 1, 3);
  CHECK(close(1.1 * acceleration + 0.05 * (spin_rate * cos(angle) - square(spin) * sin(angle)),
              20.0 * actions - 10));
  CHECK(close(2 * spin_rate / 3, 9.8 * sin(angle) - acceleration * cos(angle)));
}

TEST_CASE("returns are discounted sums, and nothing is earned after the end") {
  CHECK(close(returns_to_go(matrix({{1, 0}, {2, 0}, {4, 8}}), 0.5),
              matrix({{3, 2}, {4, 4}, {4, 8}})));
  Rng rng(2);
  const Episodes played = play(nn::Mlp({4, 2}, rng), cart_pole(), 20, rng);
  CHECK(played.states.shape() == Shape{500, 20, 4});
  CHECK(close(played.returns(), cast(sum(played.running, 0), DType::float64)));
  CHECK(max(played.returns()).item() < 200);
  CHECK(max(abs(select(played.states, 2, 2))).item() < 0.21);
}

TEST_CASE("the estimate's mean is the exact gradient of the expected reward, for any baseline") {
  Rng rng(3);
  const nn::Mlp policy({2, 4, 3}, rng);
  const Tensor state = rng.normal({1, 2}), rewards = matrix({{1, -2, 5}});
  const auto expected = [&](const nn::Mlp& at) { return sum(softmax(at(state)) * rewards); };
  const Episodes each_action{broadcast_to(state, {1, 3, 2}), unsqueeze(arange(3), 0), rewards,
                             ones({1, 3}, DType::boolean)};
  for (const double baseline : {0, 7}) {
    const Tensor weighted = 3 * softmax(policy(state)) * (rewards - baseline);
    CHECK(close(flatten_parameters(grad(policy_loss, policy, each_action, weighted)),
                -flatten_parameters(grad(expected, policy))));
  }
}

TEST_CASE("a policy learns to wait for a larger reward, in any units") {
  Rng rng(4);
  const nn::Mlp start({1, 8, 2}, rng);
  for (const double prize : {1e-9, 1e9}) {
    nn::Mlp policy = start;
    train_policy(policy, waiting_game(prize),
                 {.updates = 150, .episodes = 32, .learning_rate = 0.05});
    CHECK(mean(play(policy, waiting_game(prize), 200, rng).returns()).item() > 3.7 * prize);
  }
  nn::Mlp policy = start;
  CHECK(fails_with([&] { train_policy(policy, waiting_game(NAN)); }, {"update 1 is not finite"}));
  CHECK(same_bits(flatten_parameters(policy), flatten_parameters(start)));
  CHECK(fails_with([&] { train_policy(policy, cart_pole()); }, {"4 inputs and 2 outputs"}));
}

}  // namespace reel::testing
