// Five optimisers on one problem, and the minima that gradient descent prefers: it cannot settle
// where the sharpness is above 2 / rate (Cohen and others, 2021), and small batches lower that.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/sharpness.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr Index rows = 128;

Tensor loss(const nn::Mlp& model, const nn::Examples& batch) {
  return nn::mse(model(batch.x), batch.y);
}

nn::TrainOptions descent(Index batch_size, double rate, double momentum = 0) {
  return {.batch_size = batch_size,
          .learning_rate = rate,
          .rule = nn::UpdateRule::sgd,
          .momentum = momentum};
}

void race(Demo& demo, const nn::Mlp& start, const nn::Examples& data) {
  const Index passes = demo.choose(100, 2000, 20000);
  demo.report.section("One problem, five optimisers");
  demo.report.text(
      "A tanh network fits 128 noise-free points from one start. A pass is one gradient of every "
      "row: one step for the full batch and L-BFGS, and eight for the others.");
  Plot& plot = demo.report.plot("Loss on all the rows", "passes over the data", "mean square");
  plot.log_x().log_y();
  const auto enter = [&](const std::string& key, const std::string& name,
                         nn::TrainOptions options) {
    options.epochs = passes;
    options.schedule = nn::linear_decay();
    options.seed = demo.seed;
    options.monitor = monitor(name);
    nn::Mlp model = start;
    const std::vector<double> losses = nn::train(model, loss, data, data, options).validation_loss;
    if (losses.empty()) return;
    demo.metric(key + "_loss", losses.back());
    plot.history(losses, name);
  };
  enter("full_batch", "full batch", descent(0, 0.05));
  enter("sgd", "SGD", descent(16, 0.05));
  enter("momentum", "SGD with momentum", descent(16, 0.02, 0.9));
  enter("adam", "Adam", {.batch_size = 16, .learning_rate = 0.01});

  std::vector<double> evaluations, losses;
  const auto record = [&](const nn::MinimizeReport& now) {
    evaluations.push_back(static_cast<double>(now.evaluations));
    losses.push_back(now.value);
    return demo.progress(now.evaluations, passes, "L-BFGS") && now.evaluations < passes;
  };
  const auto whole_loss = [&](const nn::Mlp& model) { return loss(model, data); };
  demo.metric("lbfgs_loss",
              nn::minimize(whole_loss, start, {.max_iterations = passes, .monitor = record}).value);
  plot.line(evaluations, losses, "L-BFGS");
}

// Every run has the same rate × steps, so all would end at one place if the steps were tiny.
double final_sharpness(Demo& demo, nn::Mlp model, const nn::Examples& data, Index batch_size,
                       double rate) {
  nn::TrainOptions options = descent(batch_size, rate);
  const double steps = demo.choose(20, 600, 3000) / rate;
  options.epochs = std::lround(steps * static_cast<double>(batch_size) / rows);
  options.schedule = nn::warm_up(0.1);
  options.seed = demo.seed;
  options.monitor = monitor(fmt::format("rate {}, batch {}", rate, batch_size));
  nn::train(model, loss, data, options);
  return nn::sharpness([&](const nn::Mlp& at) { return loss(at, data); }, model);
}

void implicit_regularization(Demo& demo, const nn::Mlp& start, const nn::Examples& data) {
  const std::vector<double> rates{0.02, 0.04, 0.08, 0.16};
  const std::vector<double> batch_sizes{4, 8, 16, 32, rows};
  std::vector<double> by_rate, by_batch;
  for (const double rate : rates) by_rate.push_back(final_sharpness(demo, start, data, rows, rate));
  for (const double size : batch_sizes) {
    by_batch.push_back(final_sharpness(demo, start, data, std::lround(size), rates[1]));
  }
  const auto limit = [](double rate) { return fmt::format("2 / rate is {}", 2 / rate); };
  demo.metric("small_step_sharpness", by_rate.front(), limit(rates.front()));
  demo.metric("large_step_sharpness", by_rate.back(), limit(rates.back()));
  demo.metric("full_batch_sharpness", by_batch.back(), limit(rates[1]));
  demo.metric("small_batch_sharpness", by_batch.front(), "the same rate, in batches of 4");

  demo.report.section("Implicit regularisation");
  demo.report.text(
      "Sharpness is the Hessian's largest eigenvalue where training ends. Larger steps and smaller "
      "batches both end in flatter places, although the loss has no term that asks for that.");
  demo.report.plot("By step size, full batch", "learning rate", "sharpness")
      .log_x()
      .log_y()
      .line(rates, by_rate, "reached")
      .reference(rates, 2 / tensor(rates), "2 / rate");
  demo.report.plot(fmt::format("By batch size, rate {}", rates[1]), "batch size", "sharpness")
      .log_x()
      .line(batch_sizes, by_batch, "reached")
      .horizontal(2 / rates[1], "2 / rate");
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Tensor x = rng.uniform({rows, 2}, -1.5, 1.5);
  const nn::Examples data{x, prod(sin(2.5 * x), 1, Keep::axes)};
  const nn::Mlp start({2, 16, 16, 1}, rng);
  race(demo, start, data);
  implicit_regularization(demo, start, data);
}

const bool registered = add_demo({
    .name = "optimizers",
    .topic = Topic::networks,
    .question = "Stochastic gradient descent, its relatives, and the minima it finds",
    .run = run,
});

}  // namespace
}  // namespace reel::app
