// Over many training sets, the expected squared error on new data is noise + bias^2 + variance.
// Cross-validation estimates it from one set. And past the size at which a model can interpolate,
// the error falls a second time (Belkin and others, 2019).
#include <cmath>
#include <reel/apps/demos/curve_data.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/error.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/linear.hpp>

namespace reel::app {
namespace {

using namespace prob;

constexpr Index most_degree = 12;

LeastSquares of_degree(Index degree) { return {{BasisKind::chebyshev, degree}}; }

void decompose(Demo& demo, Rng& rng) {
  const Index sets = demo.choose(20, 400, 10000);
  const Tensor x = linspace(0, 1, 25), places = linspace(0.005, 0.995, 100);
  const Tensor truth = sine_wave(places);
  constexpr double noise = sine_noise * sine_noise;
  Tensors curves;
  std::vector<double> biases, variances, errors, gaps;
  for (Index degree = 0; degree <= most_degree; ++degree) {
    Tensors fits;
    for (Index set = 0; set < sets; ++set) {
      fits.push_back(fit(of_degree(degree), x, noisy_sine(x, rng)).predict(places).mean);
    }
    const Tensor& all = curves.emplace_back(stack(fits));
    biases.push_back(mean(square(mean(all, 0) - truth)).item());
    variances.push_back(mean(variance(all, 0)).item());
    // The test error is measured apart from those terms, on fresh noisy targets for each set.
    const Tensor measured =
        mean(square(all - noisy_sine(broadcast_to(places, all.shape()), rng)), 1);
    errors.push_back(mean(measured).item());
    const Tensor gap = measured - noise - mean(square(all - truth), 1);
    gaps.push_back(std::abs(errors.back() - noise - biases.back() - variances.back()) /
                   sqrt(variance(gap) / (sets - 1)).item());
    if (!demo.progress(degree + 1, most_degree + 1)) return;
  }

  const Tensor y = noisy_sine(x, rng);
  const Folds folds = k_fold(y.size(), 10, rng);
  std::vector<double> validated;
  for (Index degree = 0; degree <= most_degree; ++degree) {
    validated.push_back(std::pow(rmse(cross_validate(of_degree(degree), x, y, folds), y), 2));
  }
  const Tensor total = noise + tensor(biases) + tensor(variances), degrees = arange(total.size());
  demo.metric("largest_gap", max(tensor(gaps)), "test error - sum, in Monte Carlo errors");
  demo.metric("best_degree", argmin(total));
  demo.metric("cross_validated_degree", argmin(tensor(validated)), "from one training set");

  demo.report.section("Fits to 20 training sets");
  demo.report.grid(3);
  for (const Index degree : {Index{1}, Index{5}, most_degree}) {
    demo.report.plot(fmt::format("Degree {}", degree), "x", "y")
        .y_range(-1.6, 1.6)
        .curves(places, slice(curves[degree], 0, 0, 20))
        .reference(places, truth);
  }
  demo.report.section("The three terms");
  demo.report.plot("Noise, bias and variance", "degree", "squared error")
      .log_y()
      .line(degrees, biases, "bias²")
      .line(degrees, variances, "variance")
      .line(degrees, total, "sum")
      .points(degrees, errors, "test error")
      .horizontal(noise, "noise");
  demo.report.plot("Cross-validation", "degree", "squared error")
      .log_y()
      .line(degrees, validated, "10 folds of one set")
      .reference(degrees, total, "expected")
      .caption("Holding out an end point makes a fit extrapolate, which is hard on high degrees.");
}

// Least squares on random ReLU features. Of all the weights that interpolate, it takes the
// shortest.
void descend_twice(Demo& demo, Rng& rng) {
  constexpr Index rows = 40, inputs = 5;
  const Tensor widths = indices({2, 4, 7, 10, 15, 20, 25, 30, 35, 39, 44, 50, 60, 80, 120, 200});
  const Index repeats = demo.choose(3, 25, 400);
  const auto target = [&](const Tensor& x) {
    return sum(tanh(x), 1) + sine_noise * rng.normal({x.shape(0)});
  };
  std::vector<double> plain, ridge;
  for (Index repeat = 0; repeat < repeats && demo.progress(repeat, repeats); ++repeat) {
    const Tensor x = rng.normal({rows, inputs}), test_x = rng.normal({500, inputs});
    const Tensor y = target(x), test_y = target(test_x);
    for (const Index width : widths.to_vector<Index>()) {
      const Tensor directions = rng.normal({inputs, width});
      const auto error = [&](const auto& method) {
        const LinearModel model = fit(method, relu(matmul(x, directions)), y);
        return rmse(model.predict(relu(matmul(test_x, directions))), test_y);
      };
      plain.push_back(error(LeastSquares{}));
      ridge.push_back(error(Ridge{}));
    }
  }
  if (plain.empty()) return;
  const auto median = [&](const std::vector<double>& errors) {
    const Tensor sorted = sort(reshape(tensor(errors), {-1, widths.size()}), 0);
    return select(sorted, 0, sorted.shape(0) / 2);
  };
  const Tensor errors = median(plain);
  demo.metric("peak_features", gather(widths, argmax(errors)), exact(rows - 1));
  demo.metric("peak_rmse", max(errors));
  demo.metric("widest_rmse", select(errors, 0, -1), "with 200 features");
  demo.report.section("Double descent");
  demo.report.plot("Random features, 40 training rows", "features", "median test RMSE")
      .log_x()
      .log_y()
      .line(widths, errors, "least squares")
      .line(widths, median(ridge), "ridge")
      .vertical(rows - 1, "first exact fit")
      .caption("At the peak only one fit is exact, however wild. A penalty removes the peak.");
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  decompose(demo, rng);
  descend_twice(demo, rng);
}

const bool registered = add_demo({
    .name = "bias-variance",
    .topic = Topic::regression,
    .question = "Under- and over-fitting: noise, bias and variance",
    .run = run,
});

}  // namespace
}  // namespace reel::app
