// A U-Net finds discs and boxes of height 1 in noise of deviation 0.7. One pixel says little, so it
// has to gather context on its way down, and get the outlines back on its way up.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/unet.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr Index side = 32;
constexpr DType single = DType::float32;

// Images [count, side, side, 1] of three shapes each, and masks with 1 inside a shape.
nn::Examples noisy_shapes(Index count, Rng& rng) {
  const Shape each{count, 1, 1, 3};
  const auto distance = [&](const Shape& line) {
    return abs(reshape(arange(side, single), line) - rng.uniform(each, 3, side - 4, single));
  };
  const Tensor down = distance({side, 1, 1});
  const Tensor across = distance({side, 1});
  const Tensor radius = rng.uniform(each, 3.5, 7.5, single);
  const Tensor in_disc = square(down) + square(across) < square(radius);
  const Tensor in_box = (down < radius) & (across < rng.uniform(each, 3.5, 7.5, single));
  const Tensor inside = where(rng.bernoulli(each, 0.5), in_disc, in_box);
  const Tensor masks = cast(any(inside, -1, Keep::axes), single);
  return {masks + 0.7 * rng.normal(masks.shape(), single), masks};
}

// Intersection over union, over all the pixels.
Tensor iou(const Tensor& found, const Tensor& masks) {
  return sum(found & (masks > 0)) / sum(found | (masks > 0));
}

Tensor loss(const nn::UNet& net, const nn::Examples& batch, nn::Context& context) {
  return nn::binary_cross_entropy(net(batch.x, context), batch.y);
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const nn::Examples data = noisy_shapes(demo.choose(96, 1024, 16384), rng);
  const nn::Examples test = noisy_shapes(demo.choose(16, 256, 1024), rng);
  nn::UNet net(1, 1, {16, 16, 32}, rng, {.dtype = single});
  const nn::History history = nn::train(net, loss, data,
                                        {.epochs = demo.choose(2, 4, 12),
                                         .batch_size = 8,
                                         .learning_rate = 0.01,
                                         .schedule = nn::cosine_decay(),
                                         .seed = demo.seed,
                                         .monitor = monitor("U-Net")});

  const Tensor logits = compile(nn::evaluate<nn::UNet, Tensor>)(net, test.x);
  demo.metric("iou", iou(logits > 0, test.y), "on new images");
  demo.metric("threshold_iou", iou(test.x > 0.5, test.y), "of calling each pixel above 0.5 inside");
  demo.metric("parameters", static_cast<double>(flatten_parameters(net).size()));

  Report& report = demo.report;
  report.section("New images");
  report.grid(3);
  for (Index i = 0; i < 3; ++i) {
    const auto show = [&](const char* what, const Tensor& images) {
      report.plot(fmt::format("{} {}", what, i + 1)).image(squeeze(select(images, 0, i), -1));
    };
    show("Image", test.x);
    show("Probability", sigmoid(logits));
    show("Truth", test.y);
  }
  report.section("Training");
  report.plot("Loss", "epoch", "cross-entropy per pixel").history(history.train_loss);
}

const bool registered = add_demo({
    .name = "unet",
    .topic = Topic::networks,
    .question = "A U-Net segments shapes in noise",
    .run = run,
});

}  // namespace
}  // namespace reel::app
