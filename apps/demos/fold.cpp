// Structure from sequence, in miniature. Attention with pair features predicts the distances within
// a folded toy chain, and the chain is rebuilt from them.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/layers/pair_attention.hpp>
#include <reel/nn/physics/structure.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr Index length = 12, kinds = 4;  // straight, turning, positive and negative beads
constexpr DType single = DType::float32;

Tensor offsets() { return arange(length) - unsqueeze(arange(length), 1); }  // j - i

// One step downhill, with momentum. The energy has a spring for each bond, and one across each
// bead, whose kind sets the bend. Beads further apart repel when close, and feel their charges.
void settle(Tensor& points, Tensor& velocity, const Tensor& rest, const Tensor& charges) {
  const Tensor apart = abs(offsets());
  const auto energy = [&](const Tensor& x) {
    const Tensor gaps = unsqueeze(x, 3) - unsqueeze(x, 2);  // x is [chains, axes, beads]
    const Tensor d = sqrt(sum(square(gaps), 1) + eye(length, single));
    return sum(where(apart <= 2, square(d - rest), square(relu(1.5 - d)) + charges / (1 + d)));
  };
  velocity = 0.9 * velocity - 0.1 * grad(energy, points);
  points += velocity;
}

// Different sequences [count, length], and the points [count, length, 3] that each settles to from
// the same helix.
nn::Examples folded_chains(Index count, Rng& rng) {
  // An odd multiplier permutes the numbers below kinds^length, so no sequence comes twice.
  constexpr Index sequences = Index{1} << (2 * length);
  const Tensor codes = (arange(count) + rng.integers({}, sequences)) * Index{10368889};
  const Tensor shifted =
      floor(unsqueeze(codes, 1) / round(pow(kinds, arange(length, DType::float64))));
  const Tensor beads = cast(shifted - kinds * floor(shifted / kinds), DType::int64);

  const Tensor middle = cast(floor(arange(length) - offsets() / 2), DType::int64);
  const Tensor across = gather(gather(tensor({1.9, 1.2, 1.6, 1.6}, single), beads), middle, 1);
  const Tensor rest = where(abs(offsets()) == 2, across, 1);
  const Tensor charge = gather(tensor({0, 0, 0.4, -0.4}, single), beads);
  const Tensor charges = unsqueeze(charge, 2) * unsqueeze(charge, 1);

  const Tensor along = arange(length, single);
  Tensor points = dense(broadcast_to(
      stack({0.7 * cos(1.3 * along), 0.7 * sin(1.3 * along), 0.5 * along}), {count, 3, length}));
  Tensor velocity = zeros_like(points);
  const auto step = compile(settle);
  for (int i = 0; i < 150; ++i) step(points, velocity, rest, charges);
  return {beads, transpose(points)};
}

struct Folder {
  Tensor operator()(const Tensor& beads) const {
    const Tensor pairs = separation(offsets() + length);
    nn::PairFeatures x{bead(beads), broadcast_to(pairs, pairs.shape().inserted(0, beads.shape(0)))};
    for (const nn::PairBlock& block : blocks) x = block(x);
    const Tensor half = squeeze(output(x.pairs), 3);
    return softplus(half + transpose(half) + 3) * (1 - eye(length, single));
  }
  nn::Embedding bead, separation;
  std::vector<nn::PairBlock> blocks;
  nn::Linear output;
};

// Over the pairs of different beads.
Tensor distance_error(const Tensor& predicted, const Tensor& truth) {
  return mean(abs(predicted - truth)) * length / (length - 1);
}

Tensor rebuilt(const Tensor& distances, const Tensor& truth) {
  return nn::superpose(nn::points_from_distances(distances), truth);
}

void draw_chain(Demo& demo, const Tensor& predicted, const Tensor& blind, const Tensor& truth) {
  demo.report.plot("True distances", "bead", "bead").heat_map(nn::distance_matrix(truth));
  demo.report.plot("Predicted distances", "bead", "bead").heat_map(predicted);
  for (const Index axis : {0, 1}) {
    const auto draw = [&](Plot& plot, const Tensor& points, const std::string& name) {
      plot.line(select(points, 1, 2), select(points, 1, axis), name);
    };
    Plot& plot = demo.report
                     .plot(axis == 0 ? "The chain from the side" : "The chain from above", "z",
                           axis == 0 ? "x" : "y")
                     .equal_axes();
    draw(plot, truth, "true");
    draw(plot, rebuilt(predicted, truth), "network");
    draw(plot, rebuilt(blind, truth), "sequence-blind");
  }
}

void run(Demo& demo) {
  Rng rng = Rng(demo.seed + 1).split();
  const Index count = demo.choose(60, 2000, 20000);
  const auto [train, test] = nn::hold_out(folded_chains(count, rng), 0.05, rng);
  const nn::Examples known{train.x, nn::distance_matrix(train.y)};

  const Index width = demo.choose(8, 32, 64), pair_width = width / 2;
  Folder model{{kinds, width, rng, single},
               {2 * length, pair_width, rng, single},
               {},
               {pair_width, 1, rng, {.dtype = single}}};
  model.output.weight *= 0.1;
  for (int i = 0; i < demo.choose(1, 2, 3); ++i)
    model.blocks.emplace_back(width, pair_width, 4, rng, single);
  const auto loss = [](const Folder& at, const nn::Examples& batch) {
    return distance_error(at(batch.x), batch.y);
  };
  const nn::History history = nn::train(model, loss, known,
                                        {.epochs = demo.choose(5, 8, 20),
                                         .batch_size = 8,
                                         .learning_rate = 0.01,
                                         .schedule = nn::warm_up(0.05, nn::cosine_decay()),
                                         .seed = demo.seed,
                                         .monitor = monitor("fold")});

  const Tensor predicted = model(test.x), blind = mean(known.y, 0);
  Tensors errors, blind_errors;
  for (Index chain = 0; chain < test.x.shape(0); ++chain) {
    const Tensor truth = select(test.y, 0, chain);
    const auto rmsd = [&](const Tensor& distances) {
      return sqrt(sum(square(rebuilt(distances, truth) - truth)) / length);
    };
    errors.push_back(rmsd(select(predicted, 0, chain)));
    blind_errors.push_back(rmsd(blind));
  }
  demo.metric("distance_mae", distance_error(predicted, nn::distance_matrix(test.y)),
              "in bond lengths");
  demo.metric("blind_distance_mae", distance_error(blind, nn::distance_matrix(test.y)),
              "from the mean distances of the training chains");
  demo.metric("rmsd", mean(stack(errors)), "of the rebuilt chain, after turning or mirroring it");
  demo.metric("blind_rmsd", mean(stack(blind_errors)));

  demo.report.text(fmt::format(
      "Chains of {} beads of {} kinds are folded by a simple energy. The network trains on {} and "
      "is tested on {} other sequences, of which the first is drawn.",
      length, kinds, train.x.shape(0), test.x.shape(0)));
  draw_chain(demo, select(predicted, 0, 0), blind, select(test.y, 0, 0));
  demo.report.plot("Training loss", "epoch", "error in distance").history(history.train_loss);
  demo.report.plot("Each test chain", "sequence-blind RMSD", "network RMSD")
      .points(stack(blind_errors), stack(errors))
      .reference({0, 1}, {0, 1}, "equal");
}

const bool registered = add_demo({
    .name = "fold",
    .topic = Topic::other,
    .question = "Structure from sequence: attention with pair features folds toy chains",
    .run = run,
});

}  // namespace
}  // namespace reel::app
