// Chapter 7 of the tour: docs/tour/07-training.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/engine.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/train/losses.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

struct Batch {
  Tensor points;  // [rows, 2]
  Tensor labels;  // [rows]: 1 inside the circle, 0 outside
};

Batch draw(Rng& rng, Index rows) {
  const Tensor points = rng.uniform({rows, 2}, -1, 1);
  return {points, cast(norm(points, 1) < 0.8, DType::int64)};
}

struct Classifier {
  nn::Linear hidden, output;
  Tensor operator()(const Tensor& x) const { return output(tanh(hidden(x))); }
};

Tensor batch_loss(const Classifier& model, const Batch& batch) {
  return nn::cross_entropy(model(batch.points), batch.labels);
}

Tensor train_step(Classifier& model, nn::Adam& adam, Rng& rng) {
  const auto [loss, gradient] = value_and_grad(batch_loss, model, draw(rng, 128));
  adam.update(model, gradient);
  return loss;
}

void training() {
  Rng rng(1);
  Classifier model{nn::Linear(2, 16, rng), nn::Linear(16, 2, rng)};
  nn::Adam adam(model, {.learning_rate = 0.03});
  const auto step = compile(train_step);
  for (int i = 0; i <= 400; ++i) {
    const Tensor loss = step(model, adam, rng);
    if (i % 100 == 0) show(fmt::format("loss at step {:3}", i), loss);
  }
  const Batch test = draw(rng, 2000);
  show("accuracy on new points", mean(argmax(model(test.points), 1) == test.labels));
}

void own_descent() {
  Rng rng(1);
  Classifier model{nn::Linear(2, 16, rng), nn::Linear(16, 2, rng)};
  for (int i = 0; i < 400; ++i) {
    const Tensors gradient = parameters(grad(batch_loss, model, draw(rng, 128)));
    update_parameters(model, [&](const Tensor& w, std::size_t n) { return w - 0.5 * gradient[n]; });
  }
  show("loss on new points", batch_loss(model, draw(rng, 2000)));
}

void zero_start() {
  Rng rng(1);
  const Classifier model{{zeros({2, 16}), zeros({16})}, {zeros({16, 2}), zeros({2})}};
  const Classifier gradient = grad(batch_loss, model, draw(rng, 128));
  for (const Tensor& part : parameters(gradient)) show(to_string(part.shape()), max(abs(part)));
}

struct Line {
  Tensor slope;
  Frozen intercept;
};

void frozen() {
  const auto miss = [](const Line& line) { return square(line.slope * 2 + line.intercept - 7); };
  Line line{scalar(0), scalar(1)};
  nn::Sgd sgd(line, {.learning_rate = 0.1});
  for (int i = 0; i < 20; ++i) sgd.update(line, grad(miss, line));
  fmt::print("slope {:.6g}, intercept {:.6g}\n", line.slope.item(), line.intercept.item());
}

}  // namespace

int main() {
  section("Training", training);
  section("Exercise 1", own_descent);
  section("Exercise 2", zero_start);
  section("Exercise 3", frozen);
}
