// An object with two resonances is measured in two ways: struck, which gives a ringing sound, and
// shaken at each frequency, which gives a response curve. Two encoders learn from pairs alone to
// put both views of an object in one place, so that either finds the other.
#include <numbers>
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/contrastive.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr DType single = DType::float32;
constexpr Index samples = 32, candidates = 100;

Tensor driving_frequencies() { return linspace(0.1, 3, samples, single); }

// The phases and the noise belong to one view only, so the encoders must learn to ignore them.
nn::PairedViews measure_objects(Index count, Rng& rng) {
  const Shape modes{count, 2, 1};
  const Tensor frequency = rng.uniform(modes, 0.3, 2.8, single);
  const Tensor strength = rng.uniform(modes, 0.5, 1.5, single);
  const Tensor damping = rng.uniform({count, 1, 1}, 0.04, 0.12, single);
  const Tensor phase = rng.uniform(modes, 0, 2 * std::numbers::pi, single);
  const Tensor time = arange(samples, single);
  const Tensor sound = sum(strength * exp(-damping * time) * sin(frequency * time + phase), 1);
  const Tensor detuning = (driving_frequencies() - frequency) / damping;
  const Tensor response = sum(strength / sqrt(1 + square(detuning)), 1);
  const Tensors noise = split(0.05 * rng.normal({2 * count, samples}, single), 0, 2);
  return {sound + noise[0], response + noise[1]};
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const nn::PairedViews data = measure_objects(demo.choose(512, 8192, 65536), rng);
  std::vector<nn::PairedViews> tests(demo.choose(1, 20, 100));
  for (nn::PairedViews& test : tests) test = measure_objects(candidates, rng);

  Plot& losses = demo.report.plot("Training", "epoch", "contrastive loss").log_y();
  const auto trained = [&](const std::string& name, const std::vector<Index>& widths) {
    const nn::MlpOptions layers{.activation = relu, .dtype = single};
    nn::JointEmbedding<nn::Mlp> model{{widths, rng, layers}, {widths, rng, layers}};
    const nn::History history = nn::train(model, nn::joint_loss<nn::Mlp>, data,
                                          {.epochs = demo.choose(2, 20, 100),
                                           .learning_rate = 0.01,
                                           .schedule = nn::warm_up(0.05, nn::cosine_decay()),
                                           .weight_decay = 0.02,
                                           .seed = demo.seed,
                                           .monitor = monitor(name)});
    losses.history(history.train_loss, name);
    return model;
  };
  const auto model = trained("networks", {samples, 128, 64, 16});
  const auto linear = trained("linear maps", {samples, 16});

  const auto accuracy = [&](const nn::JointEmbedding<nn::Mlp>& of, Index top, bool reverse) {
    Tensors scores;
    for (const nn::PairedViews& test : tests) {
      const Tensor similarities = nn::evaluate(of, test);
      scores.push_back(
          nn::retrieval_accuracy(reverse ? transpose(similarities) : similarities, top));
    }
    return mean(stack(scores));
  };
  demo.metric("retrieval_accuracy", accuracy(model, 1, false),
              "a new sound finds its curve among 100");
  demo.metric("reverse_accuracy", accuracy(model, 1, true), "a curve finds its sound");
  demo.metric("top_5_accuracy", accuracy(model, 5, false));
  demo.metric("linear_accuracy", accuracy(linear, 1, false), "chance is 0.01");

  const Tensor similarities = nn::evaluate(model, tests[0]);
  demo.report.plot("Similarity of new objects", "response curve", "sound")
      .heat_map(slice(slice(similarities, 0, 0, 30), 1, 0, 30), "cosine");
  demo.report.plot("A new sound", "time", "pressure").history(select(tests[0].first, 0, 0));
  const Tensor found = gather(tests[0].second, argsort(-select(similarities, 0, 0)));
  demo.report.plot("The curves that it finds", "frequency", "response")
      .line(driving_frequencies(), select(found, 0, 0), "first")
      .line(driving_frequencies(), select(found, 0, 1), "second")
      .reference(driving_frequencies(), select(tests[0].second, 0, 0), "its own");
}

const bool registered = add_demo({
    .name = "contrastive",
    .topic = Topic::other,
    .question = "A joint embedding of two views of a signal",
    .run = run,
});

}  // namespace
}  // namespace reel::app
