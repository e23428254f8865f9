// A known model with one learned term (Rackauckas and others, 2020). Prey breed and predators die
// at known rates; what happens when they meet is left to a network.
#include <cmath>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/stopwatch.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/minimize.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>
#include <reel/nn/physics/ode/solve.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::app {
namespace {

using namespace nn;

constexpr Index observations = 61;
constexpr double interval = 0.15;
constexpr double noise = 0.01;  // relative

// Each model gives the term for meetings, for rows of (prey, predators).
struct MassAction {
  Tensor rates;
  Tensor operator()(const Tensor& y) const {
    return rates * slice(y, -1, 0, 1) * slice(y, -1, 1, 2);
  }
};
struct Learned {
  Mlp network;
  Tensor operator()(const Tensor& y) const { return network(y / 2 - 1); }
};

template <class Term>
Tensor field(const Tensor& /*t*/, const Tensor& y, const Term& meetings) {
  return tensor({1.3, -1.8}) * y + meetings(y);
}

template <class Term>
struct Model {
  Term meetings;
  Tensor start;  // a row for each experiment
  Tensor operator()(const Tensor& times) const {
    return solve_ode(field<Term>, start, times, meetings, {.max_steps = 2000}).states;
  }
};

// A long solve from a poor model is far from the data, and its gradient says little. So the first
// fit takes one step from every observation to the next, and only the second runs from the start.
template <class Term>
Model<Term> fit(const Term& first, const Tensor& times, const Tensor& observed, double shrinkage,
                Index iterations) {
  const MinimizeOptions options{.method = Method::broyden,
                                .max_iterations = iterations,
                                .gradient_tolerance = 1e-8,
                                .monitor = [&](const MinimizeReport& now) {
                                  return Demo::progress(now.iterations, iterations, "loss",
                                                        now.value);
                                }};
  const auto loss = [&](const Term& term, const Tensor& predicted, const Tensor& target) {
    return mean(square(predicted / target - 1)) + shrinkage * sum(square(flatten_parameters(term)));
  };
  const auto step_by_step = [&](const Term& term) {
    const auto f = [&](const Tensor& t, const Tensor& y) { return field(t, y, term); };
    const Tensor before = reshape(slice(observed, 0, 0, -1), {-1, 2});
    const Tensor after = reshape(slice(observed, 0, 1, to_end), {-1, 2});
    return loss(term, integrate(f, before, 0, interval, 1), after);
  };
  const auto from_start = [&](const Model<Term>& model) {
    return loss(model.meetings, model(times), observed);
  };
  const Model<Term> rough{minimize(step_by_step, first, options).x, select(observed, 0, 0)};
  return minimize(from_start, rough, options).x;
}

// A residual block, y + h f(y), is a step of Euler's method, so a ResNet whose blocks share their
// weights tends to the ODE as it deepens.
void show_resnet(Demo& demo, const Model<Learned>& model) {
  const auto f = [&](const Tensor& t, const Tensor& y) { return field(t, y, model.meetings); };
  const Tensor limit = select(solve_ode(field<Learned>, model.start, tensor({0, 1}), model.meetings,
                                        {.relative_tolerance = 1e-12})
                                  .states,
                              0, 1);
  const std::vector<double> depths{8, 16, 32, 64, 128, 256};
  std::vector<double> resnet, runge_kutta;
  for (const double depth : depths) {
    const auto blocks = static_cast<Index>(depth);
    resnet.push_back(norm(integrate(f, model.start, 0, 1, blocks, euler()) - limit).item());
    runge_kutta.push_back(norm(integrate(f, model.start, 0, 1, blocks / 4) - limit).item());
  }
  demo.metric("resnet_order", std::log2(resnet[4] / resnet[5]), exact(1));
  demo.report.section("A ResNet is Euler's method");
  demo.report.plot("Distance from the ODE's solution at t = 1", "calls of the network", "error")
      .log_x()
      .log_y()
      .line(depths, resnet, "residual blocks y + h f(y)")
      .line(depths, runge_kutta, "Runge-Kutta of order 4");
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Model<MassAction> truth{{tensor({-0.9, 0.8})}, matrix({{1, 1}, {1.6, 1.2}, {0.7, 0.8}})};
  const Tensor times = interval * arange(observations);
  const Tensor observed = truth(times) * exp(noise * rng.normal({observations, 3, 2}));

  const Index iterations = demo.choose(100, 500, 5000);
  const Stopwatch network_time;
  const auto learned = fit(Learned{Mlp({2, 12, 2}, rng)}, times, observed, 1e-6, iterations);
  const double network_seconds = network_time.seconds();
  const Stopwatch classical_time;
  const auto classical = fit(MassAction{zeros({2})}, times, observed, 0, iterations);
  const double classical_seconds = classical_time.seconds();

  // The last two thirds of these times lie beyond the data.
  const double last = times.at({observations - 1});
  const Tensor t = linspace(0, 3 * last, 601);
  const Tensor exact_path = truth(t);
  const auto relative = [](const Tensor& found, const Tensor& right) {
    return norm(found - right) / norm(right);
  };
  const auto beyond = [&](const Tensor& path) {
    return relative(slice(path, 0, 201, to_end), slice(exact_path, 0, 201, to_end));
  };
  const Tensor path = learned(t);
  const Tensor term = learned.meetings(exact_path);
  const Tensor exact_term = truth.meetings(exact_path);
  demo.metric("extrapolation_error", beyond(path), "relative L2, for twice as long as the data");
  demo.metric("term_error", relative(term, exact_term), "relative L2, along the true orbits");
  demo.metric("classical_error", beyond(classical(t)),
              "given the term's form, with two rates to fit");
  demo.table("Extrapolation", {"model of the term", "relative L2", "seconds to fit"},
             {{"network", beyond(path), network_seconds},
              {"rate × prey × predators", beyond(classical(t)), classical_seconds}});

  Report& report = demo.report;
  report.section("A learned term");
  report.text(
      "The model is x′ = 1.3 x + N₁(x, y), y′ = −1.8 y + N₂(x, y), and the true terms are −0.9 x y "
      "and 0.8 x y. The data are three experiments with 1% noise, of which one is shown. The "
      "network learns the terms only among the orbits that it saw.");
  const Strings names{"prey", "predators"};
  Plot& populations = report.plot("Populations", "t", "size");
  report.grid(1);
  Plot& terms = report.plot("The term for meetings", "t", "rate of change").x_range(0, last);
  for (const int i : {0, 1}) {
    const auto shown = [&](const Tensor& all) { return select(select(all, 1, 0), 1, i); };
    populations.line(t, shown(path), names[i]).colour(i);
    populations.points(times, shown(observed)).colour(i);
    populations.reference(t, shown(exact_path), i == 1 ? "exact" : "");
    terms.line(t, shown(term), names[i]).colour(i);
    terms.reference(t, shown(exact_term), i == 1 ? "exact" : "");
  }
  populations.vertical(last, "end of the data");
  show_resnet(demo, learned);
}

const bool registered = add_demo({
    .name = "neural-ode",
    .topic = Topic::differential_equations,
    .question = "A neural ODE learns the unknown term of a predator-prey system",
    .run = run,
});

}  // namespace
}  // namespace reel::app
