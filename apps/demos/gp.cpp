// A Gaussian process learns a seasonal trend. The marginal likelihood chooses among kernels, and
// the kernel decides what happens beyond the data.
#include <cmath>
#include <numbers>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/gp/gaussian_process.hpp>

namespace reel::app {
namespace {

constexpr double noise_sd = 0.3;

Tensor seasonal_trend(const Tensor& year) {
  const Tensor phase = 2 * std::numbers::pi * year;
  return 0.8 * year + 0.02 * square(year) + (2 + 0.05 * year) * (sin(phase) + 0.4 * cos(2 * phase));
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  Tensor x = sort(rng.uniform({demo.choose<Index>(70, 300, 1500)}, 0, demo.choose(5, 15, 15)));
  Tensor y = seasonal_trend(x) + noise_sd * rng.normal(x.shape());
  const bool generated = demo.data.empty();
  if (!generated) {
    const Table table = demo.read_table(demo.data);
    const Tensor order = argsort(table.numbers("decimal_year"));
    x = gather(table.numbers("decimal_year"), order);
    y = gather(table.numbers("co2_ppm"), order);
    if (x.size() < 10) fail("gp", "needs at least 10 rows, got {}.", x.size());
  }
  // The last fifth is held out, to be forecast.
  const Index cut = x.size() * 4 / 5;
  const Tensor train_x = slice(x, 0, 0, cut);
  const Tensor train_y = slice(y, 0, 0, cut);
  const Tensor grid = linspace(min(x).item(), (max(x) + 0.15 * (max(x) - min(x))).item(), 1000);

  Report& report = demo.report;
  report.section("Kernels");
  report.text(
      "Each model sees the data left of the vertical line. Beyond it, the Matérn kernel "
      "returns to the mean, and only a kernel with a periodic part keeps the seasons.");
  const Strings kernels{"matern52", "rbf + periodic", "rbf + rbf*periodic",
                        "rbf + rbf*periodic + matern32"};
  std::optional<prob::GpModel> best;
  Rows rows;
  for (const std::string& kernel : kernels) {
    const prob::GaussianProcess method{
        .kernel = prob::parse_kernel(kernel),
        .restarts = demo.choose(1, 4, 12),
        .max_iterations = demo.choose(60, 200, 400),
        .seed = demo.seed,
        .monitor = [&](Index, const auto&) { return Demo::progress(std::ssize(rows), 4, kernel); }};
    const prob::GpModel model = fit(method, train_x, train_y);
    const prob::Scores scores =
        score(model.predict(slice(x, 0, cut, to_end)), slice(y, 0, cut, to_end));
    rows.push_back({kernel, model.log_marginal_likelihood, scores.rmse, scores.coverage95});
    const prob::Prediction curve = model.predict(grid);
    report.plot(kernel, "year", generated ? "y" : "CO2, ppm")
        .points(x, y, "data")
        .band(grid, curve.band().lower, curve.band().upper, "95%")
        .line(grid, curve.mean, "mean")
        .vertical(x.at({cut}));
    if (!best || model.log_marginal_likelihood > best->log_marginal_likelihood) best = model;
  }
  demo.table("Evidence", {"kernel", "log marginal likelihood", "forecast RMSE", "95% coverage"},
             rows);

  report.section("The kernel with the most evidence: " + to_string(best->kernel));
  Rows values;
  for (const auto& [name, value] : hyperparameters(best->fitted_kernel())) {
    values.push_back({name, value.item()});
    if (name == "periodic.period") demo.metric("period", value, exact(1));
  }
  demo.table("Hyperparameters", {"name", "value"}, values);
  const Tensor optima = best->optima;
  report.plot("Restarts", "start", "log marginal likelihood")
      .points(1 + arange(optima.size()), optima)
      .caption("Different starts can reach different optima. The highest is kept.");
  const Tensor future = slice(grid, 0, -400, to_end, 2);
  report.plot("Posterior draws", "year", "f").curves(future, best->sample(future, 6, rng));

  const prob::Scores forecast =
      score(best->predict(slice(x, 0, cut, to_end)), slice(y, 0, cut, to_end));
  demo.metric("log_marginal_likelihood", best->log_marginal_likelihood);
  demo.metric("noise_sd", std::sqrt(best->noise_variance()), generated ? exact(noise_sd) : "");
  demo.metric("leave_one_out_rmse", rmse(best->leave_one_out(), train_y));
  demo.metric("forecast_rmse", forecast.rmse);
  demo.metric("forecast_coverage95", forecast.coverage95);
  for (const std::string& warning : best->warnings(grid)) demo.warn(warning);
}

const bool registered = add_demo({
    .name = "gp",
    .topic = Topic::regression,
    .question = "Training a Gaussian process",
    .data = "a series with columns decimal_year and co2_ppm, such as Mauna Loa's",
    .run = run,
});

}  // namespace
}  // namespace reel::app
