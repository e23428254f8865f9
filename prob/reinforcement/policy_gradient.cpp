#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/recurrence.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/reinforcement/policy_gradient.hpp>

namespace reel::prob {
namespace {

void check(const nn::Mlp& policy, const Environment& world, Index episodes) {
  if (!world.start || !world.step || world.horizon < 1 || episodes < 1) {
    fail("play", "needs a start, a step, and a horizon and episodes of at least 1, got {} and {}.",
         world.horizon, episodes);
  }
  if (policy.layers.empty() || policy.layers.front().weight.shape(0) != world.state_size ||
      policy.layers.back().weight.shape(1) != world.actions) {
    fail("play", "needs a policy with {} inputs and {} outputs, one for each action.",
         world.state_size, world.actions);
  }
}

// One step of every episode. Returns the actions and the rewards.
auto compile_step(const Environment& world) {
  return compile_closure([&world](const nn::Mlp& policy, Tensor& states, Tensor& running,
                                  Rng& rng) {
    const Tensor actions = cast(Categorical::from_logits(policy(states)).sample(rng), DType::int64);
    const StepResult outcome = world.step(states, actions, rng);
    if (outcome.states.shape() != states.shape() || outcome.rewards.shape() != running.shape() ||
        outcome.ended.shape() != running.shape()) {
      fail("play", "needs a step to give states {}, and rewards and ends {}, got {}, {} and {}.",
           states.shape(), running.shape(), outcome.states.shape(), outcome.rewards.shape(),
           outcome.ended.shape());
    }
    const Tensor rewards = where(running, cast(outcome.rewards, states.dtype()), 0);
    running = running & !outcome.ended;
    states = where(unsqueeze(running, 1), outcome.states, states);
    return std::tuple(actions, rewards);
  });
}

// The result always has the whole horizon, so that the update is recorded only once.
template <class Step>
Episodes play_with(const Step& step, const nn::Mlp& policy, const Environment& world, Index count,
                   Rng& rng) {
  Tensor now = world.start(count, rng), going = ones({count}, DType::boolean);
  Tensors states, actions, rewards, running;
  while (std::ssize(states) < world.horizon && any(going).item() != 0) {
    states.push_back(now);
    running.push_back(going);
    const auto [action, reward] = step(policy, now, going, rng);
    actions.push_back(action);
    rewards.push_back(reward);
  }
  const Index rest = world.horizon - std::ssize(states);
  const auto padded = [&](const Tensors& steps) { return pad(stack(steps), 0, 0, rest); };
  return {concat({stack(states), broadcast_to(now, now.shape().inserted(0, rest))}),
          padded(actions), padded(rewards), padded(running)};
}

struct Learner {
  nn::Mlp policy, baseline;
  nn::Adam for_policy, for_baseline;
};

void update(Learner& learner, const Episodes& played, double discount, bool has_baseline) {
  const DType dtype = played.rewards.dtype();
  const Tensor weights = cast(played.running, dtype) / cast(sum(played.running), dtype);

  // In units of their own size, so that nothing depends on the units of the rewards.
  const Tensor returns = returns_to_go(played.rewards, discount);
  const Tensor size = sqrt(sum(weights * square(returns)));
  const Tensor targets = returns / where(size > 0, size, 1);

  // The baseline sees the time too, since less is left to earn near the horizon.
  Tensor advantages = targets;
  if (has_baseline) {
    const Tensor times = reshape(linspace(-1, 1, targets.shape(0), dtype), {-1, 1, 1});
    const Tensor seen =
        concat({played.states, broadcast_to(times, targets.shape().inserted(2, 1))}, 2);
    const auto misfit = [&](const nn::Mlp& baseline) {
      advantages = targets - squeeze(baseline(seen), 2);
      return sum(weights * square(advantages));
    };
    learner.for_baseline.update(learner.baseline, grad(misfit, learner.baseline));
  }
  learner.for_policy.update(learner.policy, grad(policy_loss, learner.policy, played, advantages));
}

}  // namespace

Tensor Episodes::returns() const { return sum(rewards, 0); }

Episodes play(const nn::Mlp& policy, const Environment& world, Index episodes, Rng& rng) {
  check(policy, world, episodes);
  const Untaped untaped;
  return play_with(compile_step(world), policy, world, episodes, rng);
}

Tensor returns_to_go(const Tensor& rewards, double discount) {
  if (!(discount >= 0 && discount <= 1)) {
    fail("returns_to_go", "needs a discount from 0 to 1, got {}.", discount);
  }
  return flip(linear_recurrence(discount, flip(rewards)));
}

Tensor policy_loss(const nn::Mlp& policy, const Episodes& episodes, const Tensor& advantages) {
  if (advantages.shape() != episodes.actions.shape()) {
    fail("policy_loss", "needs an advantage for each action, {}, got {}.", episodes.actions.shape(),
         advantages.shape());
  }
  const Tensor log_p =
      Categorical::from_logits(policy(episodes.states)).log_density(episodes.actions);
  return -sum(where(episodes.running, stop_gradient(advantages), 0) * log_p) / log_p.shape(1);
}

std::vector<double> train_policy(nn::Mlp& policy, const Environment& world,
                                 const PolicyTraining& options) {
  check(policy, world, options.episodes);
  if (options.updates < 0 || !(options.learning_rate > 0)) {
    fail("train_policy", "needs 0 or more updates and a positive learning rate, got {} and {}.",
         options.updates, options.learning_rate);
  }
  Rng rng = method_rng(options.seed);
  const nn::Mlp baseline({world.state_size + 1, 32, 1}, rng,
                         {.dtype = policy.layers.front().weight.dtype()});
  Learner learner{policy, baseline, nn::Adam(policy), nn::Adam(baseline, {.learning_rate = 0.03})};
  const auto step = compile_step(world);
  const auto learn = compile(update);

  std::vector<double> mean_returns;
  for (Index done = 1; done <= options.updates; ++done) {
    const Episodes played = play_with(step, policy, world, options.episodes, rng);
    learner.for_policy.learning_rate =
        scalar(options.learning_rate * (options.updates - done + 1) / options.updates);
    learn(learner, played, options.discount, options.baseline);
    const double earned = mean(played.returns()).item();
    if (!std::isfinite(earned + sum(flatten_parameters(learner.policy)).item())) {
      fail<NumericalError>("train_policy",
                           "update {} is not finite, with a mean return of {}. Are the "
                           "environment's states and rewards finite?",
                           done, earned);
    }
    policy = learner.policy;
    mean_returns.push_back(earned);
    if (options.monitor && !options.monitor({done, options.updates, 0, false, earned})) break;
  }
  return mean_returns;
}

}  // namespace reel::prob
