// cos x by four kinds of basis function. They agree among the data, and differ in conditioning and
// in what they do beyond it. The evidence picks each one's size without any test data.
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/regression/linear.hpp>

namespace reel::app {
namespace {

using namespace prob;

constexpr double end = 10;  // the data lies in [0, end]
constexpr double noise = 0.05;

double condition_number(const Features& features, const Tensor& x) {
  const Tensor values = linalg::singular_values(features.with_ones(x));
  return (max(values) / min(values)).item();
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Tensor x = linspace(0, end, 60), y = cos(x) + noise * rng.normal(x.shape());
  const Tensor inside = linspace(0, end, 500), beyond = linspace(end, end + 2, 100);
  const Tensor wide = linspace(-3, end + 3, 400);

  demo.report.section("Choosing a size");
  Plot& evidence = demo.report.plot("Evidence", "basis functions", "log evidence");
  evidence.caption("Too few functions cannot fit, and too many spread the prior thin.");
  Plot& conditioning = demo.report.plot("Conditioning", "basis functions", "condition number");
  conditioning.log_y().caption("Each factor of ten costs the coefficients a digit.");
  demo.report.section("Among the data, and beyond it");

  for (const auto& [name, kind] :
       {std::pair("polynomial", BasisKind::polynomial),
        std::pair("chebyshev", BasisKind::chebyshev), std::pair("fourier", BasisKind::fourier),
        std::pair("radial", BasisKind::radial)}) {
    std::vector<double> counts, evidences, conditions;
    LinearModel best;
    for (Index size = 1; counts.empty() || counts.back() < 20; ++size) {
      const LinearModel model = fit(BayesianLinear{{kind, size}}, x, y);
      if (size == 1 || model.log_evidence > best.log_evidence) best = model;
      counts.push_back(static_cast<double>(model.features.count()));
      evidences.push_back(model.log_evidence);
      conditions.push_back(condition_number(model.features, x));
    }
    evidence.line(counts, evidences, name);
    conditioning.line(counts, conditions, name);

    const auto key = [name = name](const char* figure) {
      return fmt::format("{}_{}", name, figure);
    };
    demo.metric(key("functions"), static_cast<double>(best.features.count()), "by the evidence");
    demo.metric(key("rmse"), rmse(best.predict(inside), cos(inside)), "against cos x, on [0, 10]");
    demo.metric(key("rmse_beyond"), rmse(best.predict(beyond), cos(beyond)), "on [10, 12]");
    demo.metric(key("condition"), conditions.back(), "with 20 functions");

    const Prediction prediction = best.predict(wide);
    const Band band = prediction.model_band();
    demo.report.plot(fmt::format("{} {} functions", best.features.count(), name), "x", "y")
        .y_range(-2.5, 2.5)
        .band(wide, band.lower, band.upper, "95%")
        .line(wide, prediction.mean, "fit")
        .reference(wide, cos(wide), "cos x")
        .points(x, y);
  }
}

const bool registered = add_demo({
    .name = "bases",
    .topic = Topic::regression,
    .question = "Linear models, and the choice of basis",
    .run = run,
});

}  // namespace
}  // namespace reel::app
