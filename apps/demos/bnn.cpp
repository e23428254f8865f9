// Three ways for a network to say how sure it is: draws from the posterior of its weights by NUTS,
// a mean-field Gaussian fitted to that posterior, and an ensemble. The data leave a gap, where an
// honest band has to widen.
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/prob/variational/bayesian_network.hpp>

namespace reel::app {
namespace {

using nn::Examples;
using prob::Prediction;
using Predictor = std::function<Prediction(const Tensor&)>;

constexpr Index width = 16;

Tensor curve(const Tensor& x) { return sin(2 * x) + 0.3 * x; }
Examples observe(const Tensor& x, Rng& rng) { return {x, curve(x) + 0.15 * rng.normal(x.shape())}; }
Examples around_gap(Index rows, Rng& rng) {
  const Tensor x = rng.uniform({rows}, -2, 2);
  return observe(x + sign(x), rng);
}

// Each member is trained on the squared error, and its residuals give the noise level.
Predictor ensemble_of(const Examples& data, Demo& demo) {
  const prob::Scaling inputs = prob::standard_scaling(data.x);
  const prob::Scaling output = prob::standard_scaling(data.y);
  const Examples scaled{unsqueeze(inputs(data.x), 1), unsqueeze(output(data.y), 1)};
  const auto make = [](Rng& rng) {
    return nn::Mlp({1, width, 1}, rng, {.initialization = nn::Initialization::he});
  };
  const auto loss = [](const nn::Mlp& net, const Examples& batch) {
    return nn::mse(net(batch.x), batch.y);
  };
  const auto ensemble = nn::train_ensemble(demo.choose(3, 10, 30), make, loss, scaled, Examples{},
                                           {.epochs = demo.choose(300, 3000, 3000),
                                            .batch_size = 0,
                                            .learning_rate = 0.02,
                                            .schedule = nn::cosine_decay(),
                                            .seed = demo.seed})
                            .ensemble;
  const Tensor noise = mean(square(ensemble(scaled.x) - scaled.y));
  return [=](const Tensor& x) {
    const Tensor members = squeeze(ensemble(unsqueeze(inputs(x), 1)), 2);
    return output.restore(
        Prediction{mean(members, 0), variance(members, 0), broadcast_to(noise, x.shape())});
  };
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const bool generated = demo.data.empty();
  nn::HeldOut<Examples> data{around_gap(demo.choose(30, 80, 80), rng), around_gap(1000, rng)};
  const Examples gap = observe(rng.uniform({1000}, -1, 1), rng);
  if (!generated) {
    const Table table = demo.read_table(demo.data);
    data = nn::hold_out(Examples{table.numbers("x"), table.numbers("y")}, 0.25, rng);
  }
  const auto& [train, test] = data;

  prob::BayesianMlp method{
      .hidden = {demo.choose<Index>(4, width, width)},
      .draws = demo.choose(100, 600, 10000),
      .chains = demo.choose(2, 4, 4),
      .warmup = demo.choose(60, 200, 1000),
      .rounds = demo.choose(4, 10, 12),
      .seed = demo.seed,
      .monitor = [](Index done, Index total) { return Demo::progress(done, total); }};
  const prob::BayesianNetwork sampled = fit(method, train.x, train.y);
  method.inference = prob::Inference::variational;
  const prob::BayesianNetwork fitted = fit(method, train.x, train.y);

  const double low = min(train.x).item();
  const double high = max(train.x).item();
  const Tensor x = linspace(low - (high - low) / 4, high + (high - low) / 4, 200);
  const Tensor reach = tensor({min(train.y).item(), max(train.y).item()}) +
                       2 * standard_deviation(train.y) * tensor({-1, 1});
  const auto show = [&](const std::string& title) -> Plot& {
    return demo.report.plot(title, "x", "y").y_range(reach.at({0}), reach.at({1}));
  };
  const auto judge = [&](const std::string& name, const std::string& title,
                         const Predictor& predict) {
    const prob::Scores scores = prob::score(predict(test.x), test.y);
    demo.metric(name + "_rmse", scores.rmse, generated ? "the noise is 0.15" : "");
    demo.metric(name + "_coverage", scores.coverage95, "of the 95% band, on test rows");
    if (generated)
      demo.metric(name + "_gap_coverage", prob::coverage(predict(gap.x), gap.y), "in the gap");
    const Prediction along = predict(x);
    Plot& plot = show(title).band(x, along.band().lower, along.band().upper, "95% band");
    plot.line(x, along.mean, "mean").points(train.x, train.y, "data");
    if (generated) plot.reference(x, curve(x), "truth");
  };
  demo.report.section("Predictions");
  judge("nuts", "NUTS", [&](const Tensor& at) { return sampled.predict(at); });
  judge("variational", "Mean-field variational inference",
        [&](const Tensor& at) { return fitted.predict(at); });
  judge("ensemble", "Ensemble", ensemble_of(train, demo));
  const Tensor functions = sampled.functions(x);
  show("Functions drawn by NUTS")
      .curves(x, slice(functions, 0, 0, to_end, functions.shape(0) / 40 + 1))
      .points(train.x, train.y);

  demo.metric("nuts_r_hat", sampled.r_hat, "of the predictions; below 1.05 is usable");
  demo.metric("nuts_divergences", static_cast<double>(sampled.divergences));
  if (!sampled.converged) demo.warn("The chains disagree about the function. Try --long.");
  if (!fitted.converged) demo.say("The variational fit was still moving when its rounds ended.");
}

const bool registered = add_demo({
    .name = "bnn",
    .topic = Topic::bayesian,
    .question = "Bayesian networks beside an ensemble",
    .data = "a table with columns x and y; a quarter of the rows is held out",
    .run = run,
});

}  // namespace
}  // namespace reel::app
