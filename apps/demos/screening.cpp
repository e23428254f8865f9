// Five of a hundred inputs matter, and there are only thirty runs. Many sets of slopes fit them.
// Ridge prefers the shortest, which is spread over all inputs; the lasso prefers a sparse one.
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/morris.hpp>
#include <reel/prob/sensitivity/screening.hpp>

namespace reel::app {
namespace {

using namespace prob;

constexpr Index input_count = 100, active_count = 5, run_count = 30;

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Tensor active = slice(rng.permutation(input_count), 0, 0, active_count);
  const Tensor slopes = scatter_add(tensor({5, -4, 3, -2.5, 2}), active, input_count);
  const Tensor faint = 0.01 * rng.normal({input_count});  // no input is wholly idle
  const Simulator simulator([&](const Tensor& x) {
    const Tensor linear = dot(slopes + faint, x);
    return linear + 0.005 * square(linear);
  });
  const Inputs inputs = uniform_inputs(-ones({input_count}), ones({input_count}));

  const Tensor points = latin_hypercube(inputs, run_count, rng), outputs = simulator.run(points);
  const Screening lasso = screen_by_lasso(points, outputs, demo.seed);
  const LinearModel ridge = fit(Ridge{}, points, outputs);
  const MorrisEffects morris = morris_effects(simulator, inputs, rng, {.trajectories = 4});

  const Tensor numbers = arange(input_count) + 1;
  const auto show = [&](const std::string& name, const Tensor& found, Index runs) {
    const Tensor largest = slice(ranking(found), 0, 0, active_count);
    demo.metric(
        name + "_found", sum(gather(slopes, largest) != 0),
        fmt::format("of the {} active inputs are its largest, from {} runs", active_count, runs));
    demo.report.plot(fmt::format("Slopes by {}, from {} runs", name, runs), "input", "slope")
        .y_range(-5.5, 5.5)
        .points(gather(numbers, active), gather(slopes, active), "true, for the active inputs")
        .points(numbers, found, "estimated");
  };
  show("lasso", slice(lasso.model.coefficients(), 0, 1, to_end), run_count);
  show("ridge", slice(ridge.coefficients(), 0, 1, to_end), run_count);
  show("morris", morris.mean / 2, morris.runs);  // its effects are over the whole range
  demo.metric("lasso_explained", lasso.explained, "of the variance, in runs left out");

  const LassoPath path = lasso_path(Lasso{.folds = run_count}, points, outputs);
  demo.report.plot("The lasso's path", "penalty", "standardised weight")
      .log_x()
      .curves(path.penalties, transpose(path.weights))
      .vertical(lasso.model.penalty, "best by cross-validation")
      .caption("As the penalty falls, inputs enter one by one.");
}

const bool registered = add_demo({
    .name = "screening",
    .topic = Topic::sensitivity,
    .question = "Many inputs, and few runs",
    .run = run,
});

}  // namespace
}  // namespace reel::app
