// Networks learn to name the seven tetrominoes from upright examples, and are tested on turned
// ones. A group convolution gives the same answer for all four quarter turns by construction, and
// still tells mirror images apart. A plain one has to be shown every orientation.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/equivariant.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr Index side = 12;
constexpr DType single = DType::float32;

// Each piece has two rows of four cells, and a cell is 2 x 2 pixels.
nn::Examples tetrominoes(Index count, Rng& rng) {
  const Tensor cells = matrix({{1, 1, 1, 1, 0, 0, 0, 0},   // I
                               {1, 1, 0, 0, 1, 1, 0, 0},   // O
                               {1, 1, 1, 0, 0, 1, 0, 0},   // T
                               {1, 1, 1, 0, 1, 0, 0, 0},   // L
                               {1, 1, 1, 0, 0, 0, 1, 0},   // J
                               {0, 1, 1, 0, 1, 1, 0, 0},   // S
                               {1, 1, 0, 0, 0, 1, 1, 0}},  // Z
                              single);
  const Tensor labels = rng.integers({count}, 7);
  Tensor images = nn::upsample(reshape(gather(cells, labels), {count, 2, 4, 1}), 2);
  for (const int axis : {1, 2}) {  // move each piece to a random place
    const Index room = side - images.shape(axis);
    const Tensor from = reshape(arange(side), Shape::filled(4, 1).with(axis, side)) -
                        rng.integers({count, 1, 1, 1}, room + 1);
    images = gather_along(pad(images, axis, 0, room), from, axis);
  }
  return {images + 0.3 * rng.normal(images.shape(), single), labels};
}

// Turns a quarter of the images by each of 0, 1, 2 and 3 quarter turns.
nn::Examples turned(const nn::Examples& examples) {
  Tensors parts = split(examples.x, 0, 4);
  for (int turns = 0; turns < 4; ++turns) parts[turns] = nn::quarter_turn(parts[turns], turns);
  return {concat(parts), examples.y};
}

template <class Conv>
struct Classifier {
  Conv first, second;
  nn::Linear output;

  Tensor operator()(const Tensor& x) const {
    Tensor features = max(second(nn::max_pool(relu(first(x)), 2)), {1, 2});
    if constexpr (std::is_same_v<Conv, nn::QuarterTurnConv>)
      features = nn::max_over_turns(features);
    return output(features);
  }
};

// How much the logits change under a quarter turn, relative to their size.
template <class Model>
Tensor turn_error(const Model& model, const Tensor& x) {
  return norm(model(nn::quarter_turn(x)) - model(x)) / norm(model(x));
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const nn::Examples data = tetrominoes(demo.choose(512, 2048, 16384), rng);
  const nn::Examples upright = tetrominoes(demo.choose(200, 2000, 8000), rng);
  const nn::Examples rotated = turned(upright);

  // Both kinds have 32 and then 64 feature maps, and so cost the same.
  using nn::TurnInput;
  const Classifier<nn::QuarterTurnConv> group{{TurnInput::image, 1, 8, 5, rng, single},
                                              {TurnInput::features, 8, 16, 3, rng, single},
                                              {16, 7, rng, {.dtype = single}}};
  const Classifier<nn::Conv> plain{{1, 32, {5, 5}, rng, {.padding = 2, .dtype = single}},
                                   {32, 64, {3, 3}, rng, {.padding = 1, .dtype = single}},
                                   {64, 7, rng, {.dtype = single}}};
  std::vector<double> on_upright;
  std::vector<double> on_rotated;
  const auto assess = [&]<class Model>(const std::string& name, Model model,
                                       const nn::Examples& examples, const std::string& note) {
    const auto loss = [](const Model& at, const nn::Examples& batch) {
      return nn::cross_entropy(at(batch.x), batch.y);
    };
    nn::train(model, loss, examples,
              {.epochs = demo.choose(3, 10, 20),
               .batch_size = 16,
               .learning_rate = 0.005,
               .schedule = nn::cosine_decay(),
               .seed = demo.seed,
               .monitor = monitor(name)});
    on_upright.push_back(nn::accuracy(model(upright.x), upright.y).item());
    on_rotated.push_back(nn::accuracy(model(rotated.x), rotated.y).item());
    demo.metric(name + "_accuracy", on_rotated.back(), note);
    return turn_error(model, slice(upright.x, 0, 0, 100));
  };
  const Tensor error = assess("equivariant", group, data, "on turned pieces");
  const Tensor plain_error = assess("plain", plain, data, "");
  assess("augmented", plain, turned(data), "a plain network, trained on turned pieces");
  demo.metric("equivariance_error", error, "the logits' relative change under a turn, in float32");
  demo.metric("plain_equivariance_error", plain_error);

  Report& report = demo.report;
  report.section("Accuracy on new images");
  const Strings names{"equivariant", "plain", "plain, trained on turns"};
  report.plot("Accuracy", "", "accuracy")
      .bars(names, on_upright, "upright")
      .bars(names, on_rotated, "turned");
  report.section("Some test images");
  report.grid(4);
  for (int turns = 0; turns < 4; ++turns) {
    const Index row = turns * rotated.y.size() / 4;
    const char piece = std::string_view("IOTLJSZ")[static_cast<std::size_t>(rotated.y.at({row}))];
    report.plot(fmt::format("{}, turned by {}°", piece, 90 * turns))
        .image(squeeze(select(rotated.x, 0, row), -1));
  }
}

const bool registered = add_demo({
    .name = "steerable",
    .topic = Topic::networks,
    .question = "A convolution that commutes with quarter turns",
    .run = run,
});

}  // namespace
}  // namespace reel::app
