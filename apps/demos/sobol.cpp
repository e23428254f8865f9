// Sobol indices of Ishigami's function, sin x1 + 7 sin^2 x2 + 0.1 x3^4 sin x1 on [-pi, pi]^3. The
// third input does nothing alone, and a quarter of the variance comes from it with the first.
#include <cmath>
#include <numbers>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/runs/index_plot.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/surrogates/indices.hpp>

namespace reel::app {
namespace {

using namespace prob;
using std::numbers::pi;

Tensor ishigami(const Tensor& points) {
  const Tensors x = split(points, 1, 3);
  return sin(x[0]) * (1 + 0.1 * pow(x[2], 4)) + 7 * square(sin(x[1]));
}

SobolIndices exact_indices() {
  const double first = std::pow(1 + 0.02 * std::pow(pi, 4), 2) / 2, second = 49.0 / 8;
  const double joint = 0.01 * std::pow(pi, 8) * 8 / 225, whole = first + second + joint;
  return {tensor({first, second, 0}) / whole, tensor({first + joint, second, joint}) / whole};
}

double worst_error(const Tensor& first, const Tensor& total) {
  const SobolIndices truth = exact_indices();
  return max(abs(concat({first - truth.first, total - truth.total}))).item();
}

void plot_convergence(Demo& demo, const Simulator& simulator, const Inputs& inputs, Rng& rng) {
  std::vector<double> runs, errors, chaos_runs, chaos_errors;
  for (Index groups = 16; groups <= demo.choose(256, 16384, 262144); groups *= 2) {
    const SobolIndices found = sobol_indices(simulator, inputs, rng, {groups, 0});
    runs.push_back(static_cast<double>(found.runs));
    errors.push_back(worst_error(found.first, found.total));
  }
  for (Index count = 32; count <= demo.choose(64, 256, 512); count *= 2) {
    const Tensor points = sobol_design(inputs, count, rng);
    const ChaosModel model =
        fit(PolynomialChaos{.inputs = inputs, .validate = false}, points, simulator.run(points));
    chaos_runs.push_back(static_cast<double>(count));
    chaos_errors.push_back(worst_error(model.first_order_indices(), model.total_indices()));
  }
  demo.report.section("What each costs");
  demo.report.plot("Convergence", "runs", "largest error in an index")
      .log_x()
      .log_y()
      .line(runs, errors, "sampling")
      .line(chaos_runs, chaos_errors, "polynomial chaos")
      .caption("Sampling assumes nothing. Polynomials win because this function is smooth.");
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Simulator simulator(ishigami, {.batched = true});
  const Inputs inputs = uniform_inputs(full({3}, -pi), full({3}, pi));

  const SobolIndices sampled =
      sobol_indices(simulator, inputs, rng, {.groups = demo.choose(1024, 16384, 262144)});
  const Tensor points = sobol_design(inputs, demo.choose(64, 128, 512), rng);
  const SobolIndices chaos =
      sobol_indices(PolynomialChaos{}, inputs, points, simulator.run(points), rng);

  const SobolIndices truth = exact_indices();
  Rows rows;
  for (Index i = 0; i < 3; ++i) {
    for (const auto& [kind, index] : {std::pair("first order", &SobolIndices::first),
                                      std::pair("total", &SobolIndices::total)}) {
      rows.push_back({inputs[i].name, kind, (truth.*index).at({i}), (sampled.*index).at({i}),
                      (chaos.*index).at({i})});
    }
  }
  demo.table("Sobol indices", {"input", "index", "exact", "sampling", "polynomial chaos"}, rows);
  plot_indices(demo.report, "By sampling", names_of(inputs), sampled, arange(3));
  plot_indices(demo.report, "By polynomial chaos", names_of(inputs), chaos, arange(3));

  const double sampling_error = worst_error(sampled.first, sampled.total);
  const double chaos_error = worst_error(chaos.first, chaos.total);
  demo.metric("sampling_error", sampling_error, fmt::format("from {} runs", sampled.runs));
  demo.metric("chaos_error", chaos_error, fmt::format("from {} runs", chaos.runs));
  demo.metric("max_error", std::max(sampling_error, chaos_error), "of any index, by either");
  if (demo.wants_report()) plot_convergence(demo, simulator, inputs, rng);
}

const bool registered = add_demo({
    .name = "sobol",
    .topic = Topic::sensitivity,
    .question = "Global sensitivity",
    .run = run,
});

}  // namespace
}  // namespace reel::app
