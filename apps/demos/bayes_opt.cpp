// Bayesian optimisation of Branin's function, which has three equally low minima.
#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/runs/best_so_far.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/optimization/optimizer.hpp>
#include <reel/prob/sensitivity/designs.hpp>

namespace reel::app {
namespace {

using std::numbers::pi;

// Less its minimum, 5 / (4 pi), so that a value is its own regret.
Tensor branin(const Tensor& points) {
  const Tensor x = select(points, 1, 0), y = select(points, 1, 1);
  return square(y - 5.1 / (4 * pi * pi) * square(x) + 5 / pi * x - 6) +
         10 * (1 - 1 / (8 * pi)) * (1 + cos(x));
}

void show_search(Report& report, const prob::BayesianOptimizer& optimizer) {
  const Tensor x = linspace(-5, 10, 90), y = linspace(0, 15, 90), blank = zeros({90, 90});
  const Tensor grid = reshape(stack({blank + x, blank + unsqueeze(y, 1)}, 2), {-1, 2});
  const prob::Prediction belief = optimizer.predict(grid);
  const auto map = [&](const std::string& title, const Tensor& values, const std::string& text) {
    report.plot(title, "x", "y")
        .heat_map(x, y, reshape(values, blank.shape()))
        .log_shade()
        .points(select(optimizer.points(), 1, 0), select(optimizer.points(), 1, 1))
        .colour(1)
        .caption(text);
  };
  report.section("Where expected improvement looked");
  map("The function", branin(grid) + 5 / (4 * pi), "The runs gather at the minima.");
  map("The model's sd", sqrt(belief.model_variance) + 1e-3,
      "It leaves doubt only where the function is surely too high to matter.");
}

void run(Demo& demo) {
  using enum prob::Acquisition;
  const prob::Inputs inputs{prob::Input::uniform("x", -5, 10), prob::Input::uniform("y", 0, 15)};
  const prob::Simulator simulator(branin, {.batched = true});
  const auto runs = demo.choose<Index>(12, 40, 100);
  demo.say(fmt::format("Regret is the best value in {} runs, less the true minimum.", runs));
  Plot& progress = demo.report.plot("Regret", "runs", "best value less the minimum").log_y();

  const auto search = [&](const std::string& metric, const std::string& name,
                          prob::Acquisition acquisition, Index batch) {
    prob::BayesianOptimizer optimizer(inputs, {.acquisition = acquisition, .seed = demo.seed});
    for (Index done = 0; done < runs && (Demo::progress(done, runs, name) || done == 0);
         done += batch) {
      const Tensor points = optimizer.ask(batch);
      optimizer.tell(points, simulator.run(points));
    }
    demo.metric(metric, min(optimizer.outputs()), name);
    progress.history(best_so_far(optimizer.outputs()), name);
    return optimizer;
  };
  const auto optimizer = search("regret", "expected improvement", expected_improvement, 1);
  search("batch_regret", "the same, four at a time", expected_improvement, 4);
  search("confidence_bound_regret", "confidence bound", confidence_bound, 1);
  search("thompson_regret", "Thompson sampling", thompson, 1);

  Rng rng(demo.seed);
  const Tensor random = simulator.run(random_design(inputs, runs, rng));
  demo.metric("random_regret", min(random), "random search");
  progress.history(best_so_far(random), "random search").colour(Plot::black).dashed();
  if (demo.wants_report()) show_search(demo.report, optimizer);
}

const bool registered = add_demo({
    .name = "bayes-opt",
    .topic = Topic::sensitivity,
    .question = "Bayesian optimisation",
    .run = run,
});

}  // namespace
}  // namespace reel::app
