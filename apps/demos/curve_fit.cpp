// One flexible polynomial, fitted to few points in two ways. Maximum likelihood takes the best
// coefficients as certain, follows the noise and underrates it. Bayesian regression averages over
// the coefficients, and its band widens where the data says little.
#include <reel/apps/demos/curve_data.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/linear.hpp>

namespace reel::app {
namespace {

using namespace prob;

struct Points {
  Tensor x, y;
};

// Its noise variance is the mean squared residual, and it has no other uncertainty.
Prediction most_likely(Index degree, const Points& train, const Tensor& x) {
  const LinearModel model = fit(LeastSquares{{BasisKind::polynomial, degree}}, train.x, train.y);
  const Tensor mean = model.predict(x).mean;
  return {mean, zeros_like(mean), full(mean.shape(), model.rss) / train.y.size()};
}

void plot_fits(Demo& demo, const Points& train, Index degree, const LinearModel& bayes) {
  const double low = min(train.x).item(), high = max(train.x).item(), margin = 0.1 * (high - low);
  const double middle = mean(train.y).item(), reach = 2 * max(abs(train.y - middle)).item();
  const Tensor x = linspace(low - margin, high + margin, 300);
  const auto draw = [&](const std::string& title, const Prediction& prediction) -> Plot& {
    const Band band = prediction.band();
    Plot& plot = demo.report.plot(title, "x", "y").y_range(middle - reach, middle + reach);
    plot.band(x, band.lower, band.upper, "95%").line(x, prediction.mean, "fit");
    if (demo.data.empty()) plot.reference(x, sine_wave(x));
    return plot.points(train.x, train.y);
  };
  const Prediction prediction = bayes.predict(x);
  demo.report.section(fmt::format("A polynomial of degree {}", degree));
  draw("Maximum likelihood", most_likely(degree, train, x));
  draw("Bayesian", prediction);
  demo.report.plot("The two parts of the Bayesian band", "x", "standard deviation")
      .log_y()
      .line(x, sqrt(prediction.noise_variance), "noise")
      .line(x, sqrt(prediction.model_variance), "coefficients")
      .caption("More data would shrink only the part that comes from the coefficients.");
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  Points train{linspace(0, 1, 15)}, test{rng.uniform({2000})};
  train.y = noisy_sine(train.x, rng);
  test.y = noisy_sine(test.x, rng);
  if (!demo.data.empty()) {
    const Table table = demo.read_table(demo.data);
    const Tensor x = table.numbers("x"), y = table.numbers("y");
    if (table.rows() < 6) fail(demo.data, "needs 6 rows at least, got {}", table.rows());
    const Fold fold = hold_out(table.rows(), 0.25, rng);
    train = {gather(x, fold.train), gather(y, fold.train)};
    test = {gather(x, fold.test), gather(y, fold.test)};
  }

  const Index degree = std::min<Index>(9, train.y.size() - 2);
  const LinearModel bayes = fit(BayesianLinear{{BasisKind::polynomial, degree}}, train.x, train.y);
  const Prediction likeliest = most_likely(degree, train, test.x);
  for (const auto& [name, prediction] :
       {std::pair("likelihood", likeliest), std::pair("bayes", bayes.predict(test.x))}) {
    const Scores scores = score(prediction, test.y);
    const std::string noise = demo.data.empty() ? exact(sine_noise) : "";
    demo.metric(fmt::format("{}_noise", name), sqrt(mean(prediction.noise_variance)), noise);
    demo.metric(fmt::format("{}_rmse", name), scores.rmse, "on test points");
    demo.metric(fmt::format("{}_coverage", name), scores.coverage95, "of the 95% band");
    demo.metric(fmt::format("{}_crps", name), scores.crps);
  }
  demo.metric("effective_parameters", bayes.effective_parameters, fmt::format("of {}", degree + 1));

  plot_fits(demo, train, degree, bayes);
  std::vector<double> on_train, on_test;
  for (Index size = 0; size <= degree; ++size) {
    on_train.push_back(rmse(most_likely(size, train, train.x), train.y));
    on_test.push_back(rmse(most_likely(size, train, test.x), test.y));
  }
  demo.report.plot("Maximum likelihood by degree", "degree", "RMSE")
      .line(arange(degree + 1), on_train, "training")
      .line(arange(degree + 1), on_test, "test")
      .caption("The training error can only fall, so it cannot choose the degree.");
}

const bool registered = add_demo({
    .name = "curve-fit",
    .topic = Topic::regression,
    .question = "Polynomial and Bayesian curve fitting",
    .data = "a table with columns x and y, a quarter of which is held out",
    .run = run,
});

}  // namespace
}  // namespace reel::app
