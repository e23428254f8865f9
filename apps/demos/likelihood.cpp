// Squared error is the negative log likelihood of Gaussian noise, and weight decay is a Gaussian
// prior. So the loss gives the noise level, and training finds the most probable weights.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/train.hpp>

namespace reel::app {
namespace {

constexpr double noise = 0.2;

Tensor curve(const Tensor& x) { return sin(3 * x) + 0.5 * x; }
Tensor even_noise(const Tensor& x) { return noise * ones_like(x); }
Tensor growing_noise(const Tensor& x) { return noise * exp(x); }

nn::Examples observe(Index rows, nn::Activation sd, Rng& rng) {
  const Tensor x = rng.uniform({rows, 1}, -1, 1);
  return {x, curve(x) + sd(x) * rng.normal({rows, 1})};
}

// A mean and a log variance, which is one number unless the noise varies.
struct Regression {
  Tensor sd(const Tensor& x) const { return exp(log_variance(x) / 2); }
  Tensor log_variance(const Tensor& x) const { return spread(noise_varies ? x : zeros_like(x)); }

  nn::Mlp mean, spread;
  bool noise_varies = false;
};

Tensor squared_error(const Regression& model, const nn::Examples& batch) {
  return nn::mse(model.mean(batch.x), batch.y);
}

Tensor surprise(const Regression& model, const nn::Examples& batch) {
  return nn::gaussian_nll(model.mean(batch.x), model.log_variance(batch.x), batch.y);
}

Regression fitted(Demo& demo, decltype(surprise)* loss, const nn::Examples& data, bool varies) {
  Rng rng(demo.seed);
  Regression model{nn::Mlp({1, 24, 1}, rng), nn::Mlp({1, 8, 1}, rng), varies};
  nn::train(model, loss, data,
            {.epochs = demo.choose(60, 200, 1000),
             .learning_rate = 0.03,
             .schedule = nn::cosine_decay(),
             .seed = demo.seed,
             .monitor = monitor("network")});
  return model;
}

void plot_fit(Demo& demo, const std::string& title, const Regression& model,
              const nn::Examples& data) {
  const Tensor x = unsqueeze(linspace(-1, 1, 200), 1);
  const Tensor centre = model.mean(x);
  demo.report.plot(title, "x", "y")
      .points(slice(data.x, 0, 0, 400), slice(data.y, 0, 0, 400), "some of the data")
      .band(x, centre - 1.96 * model.sd(x), centre + 1.96 * model.sd(x), "95% band")
      .line(x, centre, "network")
      .reference(x, curve(x));
}

void recover_noise(Demo& demo, Rng& rng) {
  const Index rows = demo.choose(500, 4000, 20000);
  const nn::Examples even = observe(rows, even_noise, rng);
  const Regression by_squares = fitted(demo, squared_error, even, false);
  const Regression by_likelihood = fitted(demo, surprise, even, false);
  demo.metric("noise_sd", by_likelihood.sd(zeros({1, 1})), exact(noise));
  demo.metric("root_mean_square", sqrt(squared_error(by_squares, even)),
              "of a network trained on squared error");

  const nn::Examples uneven = observe(rows, growing_noise, rng);
  const nn::Examples test = observe(5000, growing_noise, rng);
  const Regression varying = fitted(demo, surprise, uneven, true);
  demo.metric("varying_sd_error", mean(abs(varying.sd(test.x) / growing_noise(test.x) - 1)),
              "relative, where the noise grows with x");
  demo.metric("coverage95", nn::coverage(varying.mean(test.x), varying.sd(test.x), test.y),
              exact(0.95));

  demo.report.section("The noise level");
  demo.report.text(
      "With one noise level, the likelihood is largest at the least-squares fit, and the noise "
      "variance is then the mean squared error. A second output lets the noise depend on x.");
  plot_fit(demo, "One noise level", by_likelihood, even);
  plot_fit(demo, "Noise that depends on x", varying, uneven);
}

// For a model that is linear in its weights, the most probable weights have a formula.
void compare_with_map(Demo& demo, Rng& rng) {
  constexpr Index rows = 15;
  constexpr Index width = 20;
  constexpr double prior_sd = 0.5;
  const auto bumps = [](const Tensor& x) {
    return exp(-square(x - linspace(-1, 1, width)) / 0.08);
  };
  const nn::Examples data = observe(rows, even_noise, rng);
  const Tensor design = bumps(data.x);
  const double ratio = noise * noise / (prior_sd * prior_sd);
  const Tensor map = linalg::solve(matmul(transpose(design), design) + ratio * eye(width),
                                   matmul(transpose(design), data.y));

  const auto trained = [&](double weight_decay) {
    const auto loss = [](const Tensor& weights, const nn::Examples& batch) {
      return nn::mse(matmul(batch.x, weights), batch.y);
    };
    Tensor weights = zeros({width, 1});
    nn::train(weights, loss, nn::Examples{design, data.y},
              {.epochs = 20000,
               .learning_rate = 0.2,
               .rule = nn::UpdateRule::sgd,
               .momentum = 0,
               .weight_decay = weight_decay});
    return weights;
  };
  const Tensor decayed = trained(2 * ratio / rows);
  demo.metric("map_error", norm(decayed - map) / norm(map), "weight decay against the formula");

  const Tensor x = unsqueeze(linspace(-1, 1, 200), 1);
  demo.report.section("Weight decay as a prior");
  demo.report.text(
      "Gradient descent on the mean squared error of N rows, with weight decay 2σ²/(Nτ²), ends at "
      "the most probable (MAP) weights for noise σ and a normal prior of width τ. With Adam the "
      "same holds for an L2 penalty, but not for decay applied apart from the gradient.");
  demo.report.plot("20 radial basis functions, 15 points", "x", "y")
      .points(data.x, data.y, "data")
      .line(x, matmul(bumps(x), trained(0)), "no decay")
      .line(x, matmul(bumps(x), decayed), "weight decay")
      .reference(x, matmul(bumps(x), map), "MAP formula");
  demo.report.plot("Their weights", "centre", "weight")
      .points(linspace(-1, 1, width), decayed, "weight decay")
      .reference(linspace(-1, 1, width), map, "MAP formula");
}

void run(Demo& demo) {
  Rng rng = Rng(demo.seed + 1).split();
  recover_noise(demo, rng);
  compare_with_map(demo, rng);
}

const bool registered = add_demo({
    .name = "likelihood",
    .topic = Topic::networks,
    .question = "Squared error as a likelihood, and weight decay as a prior",
    .run = run,
});

}  // namespace
}  // namespace reel::app
