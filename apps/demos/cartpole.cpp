// A network learns to balance a pole from rewards alone, by making the actions of its better
// episodes more likely. It never sees the equations of motion, or their derivatives.
#include <numbers>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/reinforcement/policy_gradient.hpp>

namespace reel::app {
namespace {

void run(Demo& demo) {
  Rng rng(demo.seed);
  const prob::Environment world = prob::cart_pole(DType::float32);
  const nn::Mlp untrained({world.state_size, 32, world.actions}, rng, {.dtype = DType::float32});

  Plot& learning = demo.report.plot("Learning", "update", "mean return of its episodes");
  const auto trained = [&](const std::string& name, bool baseline) {
    const auto monitor = [&](const nn::TrainProgress& now) {
      return Demo::progress(now.step, now.steps, name + ": return", now.loss);
    };
    nn::Mlp policy = untrained;
    learning.history(prob::train_policy(policy, world,
                                        {.updates = demo.choose(5, 120, 1000),
                                         .baseline = baseline,
                                         .seed = demo.seed,
                                         .monitor = monitor}),
                     name);
    return policy;
  };
  const auto tested = [&](const std::string& metric, const nn::Mlp& policy) {
    prob::Episodes episodes = prob::play(policy, world, demo.choose(10, 100, 1000), rng);
    demo.metric(metric, mean(episodes.returns()), "of 500, in new episodes");
    return episodes;
  };
  const prob::Episodes after = tested("mean_return", trained("with a baseline", true));
  tested("return_without_baseline", trained("without", false));
  const prob::Episodes before = tested("untrained_return", untrained);

  Plot& angles = demo.report.plot("One episode", "step", "the pole's angle (degrees)");
  const auto show = [&](const prob::Episodes& episodes, const std::string& name) {
    const auto steps = static_cast<Index>(sum(select(episodes.running, 1, 0)).item());
    const Tensor states = slice(select(episodes.states, 1, 0), 0, 0, steps);
    angles.history(select(states, 1, 2) * (180 / std::numbers::pi), name);
  };
  show(after, "trained");
  show(before, "untrained");
}

const bool registered = add_demo({
    .name = "cartpole",
    .topic = Topic::other,
    .question = "Policy gradient learns to balance a pole",
    .run = run,
});

}  // namespace
}  // namespace reel::app
