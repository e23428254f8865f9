// Rows spread over ranks: the results are one process's, to rounding.
#include <reel/engine/derivative.hpp>
#include <reel/engine/ranks/link.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/normalization.hpp>
#include <reel/nn/physics/pinn.hpp>
#include <reel/nn/train/contrastive.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/tests/ranks/mpirun.hpp>

namespace reel::testing {
namespace {

using namespace nn;

struct Network {
  Linear first, last;
  BatchNorm norm;
};

// Returns the all-reduces that `work` made. It gives a list of tensors.
template <class Work>
Index check_as_alone(const Work& work, double tolerance = 1e-10) {
  const Index before = Link::current()->sums;
  const Tensors shared = work();
  const Index sums = Link::current()->sums - before;
  CHECK(close(join(shared), join(alone(work)), tolerance));
  require_same_on_ranks("the results", shared);
  return sums;
}

Tensor regression(const Network& network, const Examples& batch, Context& context) {
  return mse(network.last(dropout(tanh(network.first(batch.x)), 0.2, context)), batch.y);
}

Tensor normalised(const Network& network, const Examples& batch, Context& context) {
  return mse(network.last(tanh(network.norm(network.first(batch.x), context))), batch.y);
}

Tensor paired(const Network& network, const Examples& batch, Context& /*context*/) {
  const Tensor similarities = cosine_similarities(network.last(network.first(batch.x)), batch.y);
  return contrastive_loss(similarities, scalar(0));
}

void check_training() {
  Rng rng(1);
  const auto examples = [&](Index rows) {
    return Examples{rng.normal({rows, 5}), rng.normal({rows, 3})};
  };
  const Examples data = examples(101);  // batches of 33, 33, 33 and 2 rows
  const Network start{{5, 24, rng}, {24, 3, rng}, BatchNorm(24)};
  const auto run = [&](auto loss, const Examples& validation, const TrainOptions& options) {
    return check_as_alone([&] {
      Network network = start;
      const History history = train(network, loss, data, validation, options);
      Tensors results = tensors_of(network);
      results.push_back(tensor(history.train_loss));
      results.push_back(indices({history.steps, history.best_epoch}));
      return results;
    });
  };
  CHECK(run(regression, {}, {.epochs = 3, .batch_size = 51}) == 6);  // one a step
  TrainOptions options{.epochs = 3, .batch_size = 33, .rule = UpdateRule::sgd};
  run(regression, {}, options);
  CHECK(run(normalised, {}, options) > 12);
  CHECK(run(paired, {}, options) > 12);
  run(regression, examples(31), {.epochs = 100, .learning_rate = 0.1, .patience = 2});

  options.monitor = [stops = this_rank() == 1](const TrainProgress& now) {
    return !(stops && now.step == 5);
  };
  Network network = start;
  CHECK(train(network, regression, data, options).steps == 5);
}

// Enough rows to be tiled within each rank, in two batches, with derivatives in the loss.
void check_compiled_step() {
  Rng rng(2);
  const Mlp start({1, 16, 16, 1}, rng);
  const Tensor inside = rng.uniform({2001, 1});
  const Tensor edge = rng.uniform({37, 1});
  const auto step = compile([](Mlp& model, Adam& adam, const Tensor& points, const Tensor& ends) {
    const auto loss = [&](const Mlp& u) {
      Tape tape;
      const Tensor x = tape.watch(spread_rows(points));
      return mean(square(derivative(derivative(u(x), x), x) + 1)) +
             mean(square(u(spread_rows(ends))));
    };
    const auto [value, gradient] = value_and_grad(loss, model);
    adam.update(model, gradient);
    return value;
  });
  const auto four_steps = [&] {
    Mlp model = start;
    Adam adam(model);
    for (int i = 0; i < 4; ++i) step(model, adam, inside, edge);
    return parameters(model);
  };
  CHECK(check_as_alone(four_steps) == 4);
}

// Rows that are merged with another axis, moved, sorted, and returned.
void check_any_function() {
  const auto function = compile([](const Tensor& given, const Tensor& weights) {
    const Tensor x = spread_rows(given);
    const Tensor y = tanh(matmul(reshape(x, {-1, 6}), weights));
    return Tensors{y,
                   transpose(y),
                   cumsum(y, 0),
                   argmax(x, 2),
                   max(x, 0),
                   any(y > 0.9, 1),
                   reshape(y, {2, -1}),
                   slice(x, 0, 1, 3),
                   softmax(y, 0),
                   x};
  });
  for (const Index rows : {3, 7, 130}) {
    Rng rng(rows);
    const Tensor x = rng.normal({rows, 4, 6});
    const Tensor weights = rng.normal({6, 5});
    check_as_alone([&] { return function(x, weights); });
  }
}

void check_pinn() {
  const PinnProblem problem{
      .domain = {{0, 1}},
      .residual = [](const Tensor& u, const Tensors& x) { return derivative(u, x[0]) + u; },
      .trial = [](const Tensor& output, const Tensors& x) { return 1 + x[0] * output; }};
  const auto solve = [&] {
    return parameters(solve_pinn(problem, {.hidden = {10, 10}, .steps = 4}).network);
  };
  const Index sums = check_as_alone(solve, 1e-8);
  CHECK(sums >= 5);  // one a step, and those that judge the solution
  CHECK(sums < 8);
}

}  // namespace

TEST_CASE("two ranks train as one process does") {
  check_on_ranks(2, [] {
    check_training();
    check_compiled_step();
    check_any_function();
    check_pinn();
  });
}

TEST_CASE("three ranks train as one process does") {
  check_on_ranks(3, [] {
    check_training();
    check_any_function();
  });
}

}  // namespace reel::testing
