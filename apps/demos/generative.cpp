// Three ways to turn noise into data. A flow is invertible, and so has a likelihood. A diffusion
// model removes noise a little at a time. A GAN learns from a critic, and has only samples.
#include <numbers>
#include <reel/apps/demos/mnist1d_data.hpp>
#include <reel/apps/demos/monitor.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/prob/generative/diffusion.hpp>
#include <reel/prob/generative/flow.hpp>
#include <reel/prob/generative/gan.hpp>
#include <reel/prob/generative/two_sample.hpp>
#include <reel/prob/regression/distances.hpp>

namespace reel::app {
namespace {

constexpr DType single = DType::float32;

// Two interlocking arcs, as a mixture of narrow normals, so that the exact density is known.
struct Moons {
  static constexpr double sd = 0.1;
  Tensor angles = linspace(0, std::numbers::pi, 32, single);
  Tensor arc = stack({cos(angles) - 0.5, sin(angles) - 0.25}, 1);
  Tensor centres = concat({arc, -arc});

  Tensor sample(Index count, Rng& rng) const {
    const Tensor chosen = gather(centres, rng.integers({count}, centres.shape(0)));
    return chosen + sd * rng.normal({count, 2}, single);
  }
  Tensor log_density(const Tensor& x) const {
    return logsumexp(prob::squared_distances(x, centres) / (-2 * sd * sd), 1) -
           std::log(2 * std::numbers::pi * sd * sd * centres.shape(0));
  }
};

nn::TrainOptions training(const Demo& demo, const std::string& name, Index epochs, double rate) {
  return {.epochs = demo.choose<Index>(2, epochs, 8 * epochs),
          .batch_size = 100,
          .learning_rate = rate,
          .schedule = nn::warm_up(0.05, nn::cosine_decay()),
          .clip_norm = 5,
          .seed = demo.seed,
          .monitor = monitor(name)};
}

void compare_on_moons(Demo& demo, Rng& rng) {
  const Moons moons;
  const Index count = demo.choose(300, 2000, 10000);
  const Tensor x = moons.sample(demo.choose(1000, 5000, 20000), rng);
  const Tensor test = moons.sample(count, rng);
  demo.report.section("One density, three models");
  demo.report.text(
      "Each model's samples are compared with test points by the squared maximum mean discrepancy "
      "(MMD), with a Gaussian kernel of width 0.2. New draws from the density itself show how far "
      "it scatters about zero, and independent normals show a poor fit.");
  const auto score = [&](const std::string& name, const std::string& title, const Tensor& drawn) {
    demo.metric(name + "_mmd", prob::squared_mmd(drawn, test, 0.2));
    demo.report.plot(title, "x", "y")
        .points(select(drawn, 1, 0), select(drawn, 1, 1))
        .x_range(-2, 2)
        .y_range(-1.3, 1.3);
  };
  score("exact", "The density itself", moons.sample(count, rng));

  prob::Flow flow(x, rng);
  demo.metric("normal_mmd", prob::squared_mmd(flow.sample(count, rng), test, 0.2));
  prob::train_flow(flow, x, {}, training(demo, "flow", 50, 0.01));
  score("flow", "Flow", flow.sample(count, rng));

  prob::Diffusion diffusion(x, rng, {.width = 32});
  prob::train_diffusion(diffusion, {x}, {}, training(demo, "diffusion", 150, 0.01));
  score("diffusion", "Diffusion", diffusion.sample(count, rng));

  prob::Gan gan(x, rng, {.hidden = {32, 32, 32}});
  prob::train_gan(gan, x,
                  {.steps = demo.choose(20, 4000, 30000),
                   .critic_steps = 5,
                   .penalty = 0.1,
                   .seed = demo.seed,
                   .monitor = monitor("GAN")});
  score("gan", "GAN", gan.sample(count, rng));

  demo.metric("flow_log_likelihood", mean(flow.log_density(test)),
              exact(mean(moons.log_density(test)).item()));
  demo.metric("flow_inverse_error", max(abs(flow.transform(flow.inverse(test).points) - test)),
              "in float32");
}

// Says which class a signal looks like. It plays no part in making them.
struct Judge {
  Tensor operator()(const Tensor& x) const {
    return output(max(third(relu(second(relu(first(unsqueeze(x, 2)))))), 1));
  }
  nn::Conv first, second, third;
  nn::Linear output;
};

void guide_signals(Demo& demo, const Mnist1d& data, Rng& rng) {
  const nn::ConvOptions halving{.stride = 2, .padding = 2, .dtype = single};
  Judge judge{{1, 16, {5}, rng, halving},
              {16, 32, {3}, rng, {.dtype = single}},
              {32, 32, {3}, rng, {.dtype = single}},
              {32, mnist1d_classes, rng, {.dtype = single}}};
  const auto loss = [](const Judge& model, const Signals& batch) {
    return nn::cross_entropy(model(batch.x), batch.labels);
  };
  nn::train(judge, loss, data.train, training(demo, "classifier", 40, 0.02));
  demo.metric("classifier_accuracy", nn::accuracy(judge(data.test.x), data.test.labels));

  prob::Diffusion model(data.train.x, rng,
                        {.classes = mnist1d_classes, .width = 32, .blocks = 4, .patch = 2});
  prob::train_diffusion(model, {data.train.x, data.train.labels}, {},
                        training(demo, "guided diffusion", 25, 0.02));

  demo.report.section("Asking for a class");
  demo.report.text(
      "A diffusion model of signals is asked for each class, and a separate classifier says how "
      "often it got one. Guidance 0 ignores the request, 1 follows the model of that class, and 3 "
      "exaggerates what sets the class apart.");
  const Tensor asked = rng.integers({demo.choose(100, 300, 3000)}, mnist1d_classes);
  const auto show = [&](const std::string& title, const Tensor& x, const Tensor& labels) {
    const Tensor order = argsort(labels);
    Plot& plot = demo.report.plot(title, "position", "signal");
    for (Index i = 0; i < std::min(3.0, sum(labels == 0).item()); ++i)
      plot.history(select(gather(x, order), 0, i));
  };
  show("Test signals of class 0", data.test.x, data.test.labels);
  for (const int guidance : {0, 1, 3}) {
    const Tensor drawn = model.sample(asked, rng, {.steps = 16, .guidance = 1.0 * guidance});
    demo.metric(fmt::format("agreement_at_guidance_{}", guidance),
                nn::accuracy(judge(drawn), asked), "chance is 0.1");
    show(fmt::format("Class 0 at guidance {}", guidance), drawn, asked);
  }
}

void run(Demo& demo) {
  const Mnist1d signals = mnist1d_for(demo);
  Rng rng(demo.seed);
  compare_on_moons(demo, rng);
  guide_signals(demo, signals, rng);
}

const bool registered = add_demo({
    .name = "generative",
    .topic = Topic::unsupervised,
    .question = "A flow, a diffusion model and a GAN on one density; guided diffusion",
    .data = mnist1d_data_help,
    .run = run,
});

}  // namespace
}  // namespace reel::app
