// An exact Gaussian process on 100,000 points would need 80 GB for its covariance alone. A few
// inducing points stand in for them all.
#include <cmath>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>

namespace reel::app {
namespace {

constexpr double noise_sd = 0.3;

Tensor truth(const Tensor& x) { return sin(3 * x) * exp(-0.05 * square(x)) + 0.3 * cos(7 * x); }

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Index rows = demo.choose(2000, 100'000, 1'000'000);
  const Tensor x = rng.uniform({rows}, -4, 4);
  const Tensor y = truth(x) + noise_sd * rng.normal({rows});
  const prob::SparseGaussianProcess method{
      .process = {.kernel = prob::Kernel::rbf(),
                  .restarts = demo.choose(1, 2, 4),
                  .seed = demo.seed,
                  .monitor = [](Index,
                                const auto& now) { return Demo::progress(now.iterations, 0); }},
      .inducing = demo.choose(24, 40, 64)};
  const prob::GpModel model = fit(method, x, y);

  const Tensor test_x = rng.uniform({5000}, -4, 4);
  const prob::Prediction test = model.predict(test_x);
  demo.metric("rows", static_cast<double>(rows));
  demo.metric("noise_sd", std::sqrt(model.noise_variance()), exact(noise_sd));
  demo.metric("function_rmse", rmse(test, truth(test_x)), "against the true function");
  demo.metric("coverage95", coverage(test, truth(test_x) + noise_sd * rng.normal({5000})),
              exact(0.95));

  // On a few rows the exact value is at hand, and more and more of them become inducing points.
  const Tensor few_x = slice(x, 0, 0, 200);
  const Tensor few_y = slice(y, 0, 0, 200) - mean(y);
  const prob::Kernel kernel = model.fitted_kernel();
  const Tensor noise = scalar(model.noise_variance());
  const double evidence = log_marginal_likelihood(kernel, noise, few_x, few_y).item();
  std::vector<double> counts;
  std::vector<double> gaps;
  for (const Index count : {5, 10, 15, 20, 30, 40, 60, 100, 200}) {
    counts.push_back(static_cast<double>(count));
    gaps.push_back(
        evidence -
        sparse_lower_bound(kernel, noise, slice(few_x, 0, 0, count), few_x, few_y).item());
  }
  demo.metric("bound_gap", gaps.back(), "0 when the inducing points are the inputs");

  const Tensor grid = linspace(-5, 5, 600);
  const prob::Prediction curve = model.predict(grid);
  const Tensor inducing = flatten(model.x_scaling.restore(model.sites.points));
  for (const std::string& warning : model.warnings(grid)) demo.say(warning);
  demo.report.plot("Fit", "x", "y")
      .points(slice(x, 0, 0, 600), slice(y, 0, 0, 600), "600 of the rows")
      .band(grid, curve.band().lower, curve.band().upper, "95%")
      .line(grid, curve.mean, "mean")
      .reference(grid, truth(grid))
      .points(inducing, model.mean(inducing), "inducing points");
  demo.report.plot("The bound meets the exact value", "inducing points", "gap")
      .log_y()
      .line(counts, abs(tensor(gaps)))
      .caption("The log marginal likelihood of 200 rows, less its lower bound.");
}

const bool registered = add_demo({
    .name = "sparse-gp",
    .topic = Topic::regression,
    .question = "A Gaussian process for large data",
    .run = run,
});

}  // namespace
}  // namespace reel::app
