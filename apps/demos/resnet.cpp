// Why deep networks have skip connections and batch norm, shown before any training. Without skips,
// the slope of a deep network at one input says nothing about its slope at the next: the gradient
// is shattered (Balduzzi and others, 2017). With skips the variance doubles at every block, unless
// batch norm holds it.
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/normalization.hpp>

namespace reel::app {
namespace {

struct Block {
  nn::BatchNorm norm;
  nn::Linear linear;
};

struct Network {
  nn::Linear input, output;
  std::vector<Block> blocks;
  bool skips = false;
  bool batch_norm = true;

  // The hidden values after each block.
  Tensors operator()(const Tensor& x, nn::Context& context) const {
    Tensors layers;
    Tensor hidden = input(x);
    for (const Block& block : blocks) {
      const Tensor branch = block.linear(relu(batch_norm ? block.norm(hidden, context) : hidden));
      hidden = layers.emplace_back(skips ? hidden + branch : branch);
    }
    return layers;
  }
};

Network random_network(Index width, Index depth, Rng& rng) {
  Network network{{rng.normal({1, width}), rng.normal({width})}, {width, 1, rng}};
  for (Index i = 0; i < depth; ++i) {
    // Each unit's kink falls where its input crosses the shift, so the shifts spread the kinks.
    nn::BatchNorm norm(width, {.momentum = 1});
    norm.bias = 0.5 * rng.normal({width});
    network.blocks.push_back({norm, {width, width, rng, {nn::Initialization::he}}});
  }
  return network;
}

struct Behaviour {
  Tensor slopes;     // [depths, points]: of an output read from each of those depths
  Tensor variances;  // [blocks]
};

// One training pass sets the statistics. After it the rows are independent, and have slopes.
Behaviour observe(Network network, const Tensor& points, const std::vector<Index>& depths) {
  Rng unused;
  nn::Context context(network, unused);
  network(points, context);
  context.commit(network);

  Tape tape;
  const Tensor x = tape.watch(points);
  const Tensors layers = nn::evaluate(network, x);
  Tensors slopes;
  Tensors variances;
  for (const Index depth : depths)
    slopes.push_back(flatten(tape.gradient(sum(network.output(layers[depth - 1])), x)));
  for (const Tensor& layer : layers) variances.push_back(variance(layer));
  return {stack(slopes), stack(variances)};
}

// Of each row with itself `lag` points later.
Tensor autocorrelation(const Tensor& rows, Index lag) {
  const Tensor centred = rows - mean(rows, -1, Keep::axes);
  const Tensor changes = slice(centred, -1, lag, to_end) - slice(centred, -1, 0, -lag);
  return 1 - mean(square(changes), -1) / (2 * mean(square(centred), -1));
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  constexpr Index depth = 50;
  const std::vector<Index> depths{1, 2, 4, 8, 16, 24, 36, depth};
  const Tensor x = unsqueeze(linspace(-2, 2, 256), 1);
  Network network = random_network(demo.choose(32, 200, 600), depth, rng);
  const Behaviour plain = observe(network, x, depths);
  network.skips = true;
  const Behaviour residual = observe(network, x, depths);
  network.batch_norm = false;
  const Behaviour unnormed = observe(network, x, {depth});

  const Tensor plain_correlation = autocorrelation(plain.slopes, 1);
  const Tensor residual_correlation = autocorrelation(residual.slopes, 1);
  const auto growth = [](const Behaviour& of) {
    return of.variances.at({depth - 1}) / of.variances.at({0});
  };
  demo.metric("plain_correlation", select(plain_correlation, 0, -1),
              "of the slopes at neighbouring inputs, at depth 50");
  demo.metric("residual_correlation", select(residual_correlation, 0, -1));
  demo.metric("variance_growth", growth(unnormed), "over 50 residual blocks");
  demo.metric("variance_growth_with_batch_norm", growth(residual));

  Report& report = demo.report;
  report.section("Shattered gradients");
  report.text(
      "The slope dy/dx of an untrained ReLU network with batch norm. Without skip connections it "
      "turns into white noise with depth, so a gradient step cannot foresee its own effect. The "
      "same weights with skip connections keep neighbouring slopes alike.");
  report.grid(3);
  for (const Behaviour* of : {&plain, &residual}) {
    for (const Index i : {1, 4, 7}) {
      const char* kind = of == &plain ? "Plain" : "Residual";
      report.plot(fmt::format("{}, depth {}", kind, depths[i]), "x", "dy/dx")
          .line(x, select(of->slopes, 0, i))
          .colour(of == &plain ? 0 : 1);
    }
  }
  report.section("By depth");
  report.plot("Correlation of neighbouring slopes", "depth", "correlation")
      .line(tensor(depths), plain_correlation, "plain")
      .line(tensor(depths), residual_correlation, "residual");
  report.plot("Variance of the hidden values", "depth", "variance")
      .log_y()
      .history(plain.variances, "plain")
      .history(residual.variances, "residual")
      .history(unnormed.variances, "residual, no batch norm")
      .caption("A residual block doubles the variance, or with batch norm adds about 1 to it.");
}

const bool registered = add_demo({
    .name = "resnet",
    .topic = Topic::networks,
    .question = "What skip connections and batch norm do to a deep network",
    .run = run,
});

}  // namespace
}  // namespace reel::app
