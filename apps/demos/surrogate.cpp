// Surrogates of silicon's vacancy energy, from a few runs over ranges of the Tersoff parameters.
#include <fmt/core.h>

#include <reel/apps/frame/demo.hpp>
#include <reel/apps/tersoff/silicon.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/designs.hpp>
#include <reel/prob/sensitivity/simulator.hpp>
#include <reel/prob/surrogates/surrogate.hpp>

namespace reel::app {
namespace {

constexpr double half_width = 0.02;  // of each range, relative to Tersoff's value
constexpr Index training_runs = 25;

struct Sample {
  Tensor x, y;
};

Tensor varied() { return indices({0, 1, 3, 4, 8, 9}); }  // A, B, lambda, mu, d and h

prob::Inputs ranges(double share) {
  prob::Inputs inputs;
  for (const Index i : varied().to_vector<Index>()) {
    const double value = silicon_parameters().at({i}), reach = share * std::abs(value);
    inputs.push_back(prob::Input::uniform(tersoff_names()[i], value - reach, value + reach));
  }
  return inputs;
}

Sample simulate(Demo& demo, const Tensor& x) {
  const auto vacancy = demo.choose(&unrelaxed_vacancy_energy, &vacancy_energy, &vacancy_energy);
  const auto energy = [&](const Tensor& values) {
    const Tensor usual = silicon_parameters();
    return vacancy(usual + scatter_add(values - gather(usual, varied()), varied(), 12));
  };
  const Tensor y = prob::Simulator(energy, {.thread_safe = true}).run(x);
  const Tensor kept = prob::successful_runs(y);
  if (kept.size() < y.size()) {
    demo.warn(fmt::format("{} of {} runs found no crystal.", y.size() - kept.size(), y.size()));
  }
  return {gather(x, kept), gather(y, kept)};
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const prob::Inputs inputs = ranges(half_width);
  const auto tests = demo.choose<Index>(3, 40, 1000);
  const Sample train = simulate(demo, latin_hypercube(inputs, training_runs, rng));
  const Sample inside = simulate(demo, random_design(inputs, tests, rng));
  const Sample beyond = simulate(demo, random_design(ranges(2 * half_width), tests, rng));

  Rows bounds;
  for (const prob::Input& input : inputs) bounds.push_back({input.name, input.low, input.high});
  demo.say(
      fmt::format("{} training runs within {}% of Tersoff's values. The tests are {} random "
                  "runs inside those ranges, and {} over ranges twice as wide ('beyond').",
                  train.y.size(), 100 * half_width, inside.y.size(), beyond.y.size()));
  if (demo.effort == Effort::quick) demo.say("With --quick, the vacancy is not relaxed.");
  demo.table("Ranges", {"parameter", "low", "high"}, bounds);

  const std::vector<prob::Surrogate> methods{
      prob::GaussianProcess{.kernel = prob::Kernel::matern32(), .seed = demo.seed},
      prob::PolynomialChaos{.inputs = inputs, .seed = demo.seed}, prob::RadialBasis{},
      prob::Networks{.iterations = demo.choose(5, 80, 300), .seed = demo.seed}};
  const prob::Folds folds = prob::k_fold(train.y.size(), demo.choose(2, 5, 10), rng);
  Rows rows;
  demo.report.section("Predictions against runs that were not seen");
  for (const auto& [method, held_out, scores, explained] :
       compare_surrogates(methods, train.x, train.y, folds)) {
    const prob::SurrogateModel model = fit(method, train.x, train.y);
    const prob::Prediction near = model.predict(inside.x), far = model.predict(beyond.x);
    const double error = mean(abs(near.mean - inside.y)).item();
    const double far_error = mean(abs(far.mean - beyond.y)).item();
    rows.push_back({name_of(method), scores.rmse, error, coverage(near, inside.y), far_error,
                    coverage(far, beyond.y)});
    demo.report.plot(name_of(method), "vacancy energy, eV", "error and its 95% interval, eV")
        .error_bars(beyond.y, far.mean - beyond.y, far.band().upper - far.mean, "beyond")
        .error_bars(inside.y, near.mean - inside.y, near.band().upper - near.mean, "inside")
        .horizontal(0);
    if (!model.process) continue;
    const auto flagged = [&](const Sample& sample) {
      return mean(cast(model.region.is_outside(sample.x), DType::float64));
    };
    demo.metric("test_mae", error,
                fmt::format("eV, of the Matérn-3/2 GP; the energy's sd is {:.2f}",
                            standard_deviation(inside.y).item()));
    demo.metric("coverage_inside", coverage(near, inside.y), "of its 95% intervals");
    demo.metric("coverage_beyond", coverage(far, beyond.y));
    demo.metric("flagged_inside", flagged(inside), "as outside the training region");
    demo.metric("flagged_beyond", flagged(beyond));
  }
  demo.table(
      "Surrogates, ranked by cross-validation",
      {"surrogate", "validation RMSE", "test MAE", "coverage", "MAE beyond", "coverage beyond"},
      rows);
}

const bool registered = add_demo({
    .name = "surrogate",
    .topic = Topic::sensitivity,
    .question = "Surrogates of a costly simulation",
    .run = run,
});

}  // namespace
}  // namespace reel::app
