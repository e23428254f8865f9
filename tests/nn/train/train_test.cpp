#include <reel/engine/io/checkpoint.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/layers/normalization.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using namespace nn;

struct Net {
  Tensor operator()(const Tensor& x, Context& context) const {
    return output(dropout(tanh(norm(hidden(x), context)), 0.1, context));
  }
  Linear hidden;
  BatchNorm norm;
  Linear output;
};

Net make_net(Rng& rng) { return {Linear(3, 8, rng), BatchNorm(8), Linear(8, 1, rng)}; }

Tensor net_loss(const Net& net, const Examples& batch, Context& context) {
  return mse(net(batch.x, context), batch.y);
}

Examples plane(Index rows, Rng& rng) {
  const Tensor x = rng.normal({rows, 3});
  return {x, matmul(x, matrix({{1}, {-2}, {0}})) + 0.1 * rng.normal({rows, 1})};
}

// The remaining tests fit one vector w to rows x, so that every step can be worked out by hand.
using Loss = std::function<Tensor(const Tensor&, const Tensor&)>;
const Loss distance = [](const Tensor& w, const Tensor& x) {
  return mean(sum(square(w - x), 1)) / 2;
};

TrainOptions plain_descent(Index epochs, double rate) {
  return {.epochs = epochs, .learning_rate = rate, .rule = UpdateRule::sgd, .momentum = 0};
}

Tensor fitted(Tensor w, const Tensor& x, const TrainOptions& options) {
  train(w, distance, x, options);
  return w;
}

Tensor everything_in(const Net& net) { return join(tensors_of(net)); }

TEST_CASE("every row is used once an epoch, in a new order, and the last batch is short") {
  std::vector<std::vector<Index>> batches;
  const Loss spy = [&](const Tensor& w, const Tensor& rows) {
    batches.push_back(rows.to_vector<Index>());
    return mean(w * 0 + rows);
  };
  Tensor w = scalar(0);
  const History history = train(w, spy, arange(10), {.epochs = 2, .batch_size = 4});
  CHECK_FALSE(history.eager_reason.empty());
  REQUIRE(batches.size() == 6);
  CHECK(batches[2].size() == 2);
  CHECK(batches[0] != batches[3]);
  for (const int first : {0, 3}) {
    const Tensor seen =
        join({tensor(batches[first]), tensor(batches[first + 1]), tensor(batches[first + 2])});
    CHECK(close(sort(seen), arange(10)));
  }
  CHECK(close(tensor(history.train_loss), 4.5));
  CHECK(close(tensor({validator<Tensor>(spy, arange(10), 4)(w)}), 4.5));
}

TEST_CASE("a lone last row joins the batch before it") {
  CHECK(batch_count(10, 101) == 10);
  CHECK(batch_count(10, 102) == 11);
  CHECK(batch_count(1, 3) == 3);
  CHECK(batch_count(0, 3) == 1);
  Rng rng(1);
  Net net = make_net(rng);
  const History history = train(net, net_loss, plane(101, rng),
                                {.epochs = 30, .batch_size = 10, .learning_rate = 0.02});
  CHECK(history.steps == 300);
  CHECK(history.eager_reason.empty());
  Context evaluation;
  CHECK(net_loss(net, plane(200, rng), evaluation).item() < 0.5);
}

TEST_CASE("penalties, decay, clipping and schedules do what their formulas say") {
  const Tensor x = matrix({{3, -4}});
  TrainOptions options = plain_descent(200, 0.25);
  options.l2 = 1;
  CHECK(close(fitted(zeros({2}), x, options), tensor({1.5, -2})));
  options = plain_descent(200, 0.25);
  options.l1 = 1;
  CHECK(close(fitted(zeros({2}), x, options), tensor({2, -3})));
  options = plain_descent(1, 1);
  options.clip_norm = 1;
  CHECK(close(fitted(zeros({2}), x, options), tensor({0.6, -0.8})));
  options.clip_norm = 6;
  CHECK(close(fitted(zeros({2}), x, options), tensor({3, -4})));
  options = plain_descent(2, 0.5);
  options.schedule = linear_decay();
  CHECK(close(fitted(zeros({2}), x, options), (1 - 0.5 * 0.75) * tensor({3, -4})));

  Tensor w = ones({2});
  Adam adam(w, {.learning_rate = 0.1, .weight_decay = 0.5});
  for (int step = 0; step < 5; ++step) adam.update(w, grad(distance, w, x));
  CHECK(close(fitted(ones({2}), x, {.epochs = 5, .learning_rate = 0.1, .weight_decay = 0.5}), w));
}

TEST_CASE("early stopping restores the best weights") {
  // w goes 0.5, 0.75, 0.875, ... towards the training row, past the validation row.
  TrainOptions options = plain_descent(100, 0.5);
  options.patience = 3;
  Tensor w = zeros({1});
  const History history = train(w, distance, matrix({{1}}), matrix({{0.75}}), options);
  CHECK(history.best_epoch == 2);
  CHECK(history.epochs() == 5);
  CHECK(history.best_validation_loss() == 0);
  CHECK(close(w, 0.75));
  options.keep_best = false;
  train(w = zeros({1}), distance, matrix({{1}}), matrix({{0.75}}), options);
  CHECK(close(w, 1 - 1.0 / 32));
}

TEST_CASE("frozen parameters do not move, even under weight decay") {
  Rng rng(2);
  const Net start = make_net(rng);
  Net net = start;
  const Examples data = plane(20, rng);
  train(net, net_loss, data, {.epochs = 3, .weight_decay = 1, .frozen = parameters(net.hidden)});
  CHECK(same_bits(flatten_parameters(net.hidden), flatten_parameters(start.hidden)));
  CHECK_FALSE(close(net.output.weight, start.output.weight));
  CHECK(fails_with([&] { train(net, net_loss, data, {.frozen = {ones({2})}}); }, {"freeze"}));
  CHECK(fails_with([&] { train(net, net_loss, data, {.frozen = parameters(net)}); }, {"frozen"}));
}

TEST_CASE("a run resumed from a checkpoint has the bits of an unbroken one") {
  Rng rng(3);
  const Net start = make_net(rng);
  const auto [data, validation] = hold_out(plane(50, rng), 0.3, rng);
  const TrainOptions options{.epochs = 4, .batch_size = 8, .schedule = cosine_decay(), .seed = 5};
  Training<Net> unbroken{start};
  fit(unbroken, net_loss, data, validation, options);

  const TemporaryFolder folder;
  for (const Index last_step : {3, 10, 12}) {
    Training<Net> first{start};
    TrainOptions stopping = options;
    stopping.monitor = [&](const TrainProgress& now) { return now.step < last_step; };
    fit(first, net_loss, data, validation, stopping);
    CHECK(first.history.interrupted);
    save(folder.path("run.safetensors"), first);

    Training<Net> second;
    load(folder.path("run.safetensors"), second);
    fit(second, net_loss, data, validation, options);
    CHECK(same_bits(everything_in(second.model), everything_in(unbroken.model)));
    CHECK(same_bits(everything_in(second.best), everything_in(unbroken.best)));
    CHECK(second.history.train_loss == unbroken.history.train_loss);
    CHECK(second.history.validation_loss == unbroken.history.validation_loss);
  }
}

TEST_CASE("a loss that is not finite stops with the step and its cause") {
  // w goes 2, 1.5, 0.83, -0.37.
  const Loss logarithm = [](const Tensor& w, const Tensor&) { return log(w); };
  Training<Tensor> run{scalar(2)};
  CHECK(fails_with([&] { fit(run, logarithm, ones({1}), {}, plain_descent(9, 1)); },
                   {"step 4", "log: made the first NaN"}));
  CHECK(run.history.steps == 3);
  CHECK(close(run.model, 2 - 0.5 - 1 / 1.5 - 1.2));

  Tensor w = zeros({1});
  const Loss bad_slope = [](const Tensor& w, const Tensor&) { return sum(square(sqrt(w))); };
  CHECK(fails_with([&] { train(w, bad_slope, ones({1})); }, {"step 1", "loss is 0", "first NaN"}));
  const Tensor gap = matrix({{1}, {2}, {NAN}, {3}});
  CHECK(fails_with([&] { train(w, distance, gap, {.batch_size = 2}); }, {"Row 2"}));
  CHECK(fails_with([&] { train(w, distance, ones({2, 1}), gap, {}); }, {"validation", "Row 2"}));
  CHECK(
      fails_with([&] { train(w, distance, ones({2, 1}), plain_descent(99, 1e9)); }, {"overflow"}));
  CHECK(close(w, 0));
}

TEST_CASE("train refuses what makes no sense") {
  Tensor w = zeros({1});
  CHECK(fails_with([&] { train(w, distance, ones({0, 1})); }, {"one row"}));
  CHECK(fails_with([&] { train(w, distance, ones({2, 1}), {.patience = 2}); }, {"validation"}));
  CHECK(fails_with([&] { train(w, distance, ones({2, 1}), {.batch_size = -1}); }, {"batch_size"}));
  CHECK(fails_with([&] { row_count(Examples{ones({3, 2}), ones({4})}); }, {"[3, 2]", "[4]"}));
}

TEST_CASE("an ensemble's members differ, and do not depend on the thread count") {
  Rng rng(4);
  const Examples data = plane(40, rng);
  const auto predictions = [&](int threads) {
    Tensor result;
    with_threads(threads, [&] {
      const TrainOptions options{.epochs = 3, .batch_size = 16};
      result = train_ensemble(3, make_net, net_loss, data, {}, options).ensemble(data.x);
    });
    return result;
  };
  const Tensor serial = predictions(1);
  CHECK(serial.shape() == Shape{3, 40, 1});
  CHECK(min(variance(serial, 0)).item() > 0);
  CHECK(same_bits(predictions(3), serial));

  const Moments moments = mixture_moments(tensor({1, 3}), tensor({2, 4}));
  CHECK(close(stack({moments.mean, moments.variance}), tensor({2, 4})));
  CHECK(close(exp(mixture_logits(log(matrix({{1, 3}, {6, 2}})))), 0.5));
}

}  // namespace
}  // namespace reel::testing
