// An inverse problem: find the two coefficients of u_t + a u u_x = nu u_xx from scattered values of
// u, with no initial or boundary condition (Raissi, Perdikaris and Karniadakis, 2019).
#include <numbers>
#include <reel/apps/demos/cole_hopf.hpp>
#include <reel/apps/demos/method_of_lines.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/frame/stopwatch.hpp>
#include <reel/apps/physics/show.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/solve.hpp>

namespace reel::app {
namespace {

constexpr double viscosity = 0.01 / std::numbers::pi;

// After the coordinates x and t come the unknowns.
Tensor burgers(const Tensor& u, const Tensors& at) {
  const Tensor u_x = derivative(u, at[0]);
  return derivative(u, at[1]) + at[2] * u * u_x - at[3] * derivative(u_x, at[0]);
}

// The classical way: Gauss-Newton on the logarithms of the coefficients of a simulation, with
// slopes by differences.
Tensor calibrate(const std::function<Tensor(const Tensor&)>& misfit, Tensor guess, Index steps) {
  constexpr double nudge = 1e-3;
  for (Index step = 0; step < steps; ++step) {
    const Tensor here = misfit(guess);
    const auto slope = [&](const Tensor& way) {
      return (misfit(guess * exp(nudge * way)) - here) / nudge;
    };
    const Tensor slopes = stack({slope(tensor({1, 0})), slope(tensor({0, 1}))});
    const Tensor change = -linalg::solve(matmul(slopes, transpose(slopes)), matmul(slopes, here));
    guess *= exp(clamp(change, -0.7, 0.7));
    if (max(abs(change)).item() < 1e-5) break;
  }
  return guess;
}

void run(Demo& demo) {
  const Tensor x = linspace(-1, 1, 256);
  const Tensor t = linspace(0, 0.99, 100);
  const Tensor grid = grid_points({x, t});
  const Tensor field = flatten(cole_hopf(x, t, viscosity));
  const Tensor truth = tensor({1, viscosity});
  const std::vector<double> guess{0.5, 0.01};

  Rng rng = Rng(demo.seed).split();
  const Index count = demo.choose(300, 2000, 2000);
  const Tensor rows = slice(rng.permutation(field.size()), 0, 0, count);
  const nn::Measurements clean{gather(grid, rows), gather(field, rows)};
  nn::Measurements noisy = clean;
  noisy.values += 0.01 * standard_deviation(field) * rng.normal({count});
  const nn::Measurements sparse{slice(clean.points, 0, 0, count / 10),
                                slice(clean.values, 0, 0, count / 10)};

  nn::PinnOptions options{.steps = demo.choose(0, 100, 400)};
  if (demo.effort == Effort::quick)
    options = {.hidden = {6, 6, 6}, .points = 300, .steps = 40, .trusted = 0.1};
  const auto infer = [&](const nn::Measurements& data) {
    return train_pinn(
        demo, {.domain = {{-1, 1}, {0, 1}}, .residual = burgers, .data = {data}, .unknowns = guess},
        options);
  };
  const Stopwatch watch;
  const nn::PinnSolution from_clean = infer(clean);
  const double seconds = watch.seconds();
  const nn::PinnSolution from_noisy = infer(noisy);
  const nn::PinnSolution from_sparse = infer(sparse);
  options.points = 1;  // the same network again, with an equation that says nothing
  const auto nothing = [](const Tensor& u, const Tensors& /*at*/) { return zeros_like(u); };
  const nn::PinnSolution plain = train_pinn(
      demo, {.domain = {{-1, 1}, {0, 1}}, .residual = nothing, .data = {sparse}}, options);

  const auto misfit = [&](const Tensor& c) {
    const Tensor u = burgers_by_lines(c.at({0}), c.at({1}), t, 255, demo.choose(1, 4, 8));
    return gather(flatten(u), rows) - clean.values;
  };
  const Stopwatch classical_watch;
  const Tensor calibrated = calibrate(misfit, tensor(guess), demo.choose(4, 12, 12));
  const double classical_seconds = classical_watch.seconds();

  const auto values_of = [](const nn::PinnSolution& fit) {
    return tensor({fit.unknowns[0].value, fit.unknowns[1].value});
  };
  const auto worst = [&](const Tensor& values) { return max(abs(values / truth - 1)); };
  const auto error_of = [&](const nn::PinnSolution& fit) {
    return norm(flatten(fit(grid)) - field) / norm(field);
  };
  demo.metric("max_relative_error", worst(values_of(from_clean)),
              fmt::format("of the two coefficients, from {} points", count));
  demo.metric("noisy_max_relative_error", worst(values_of(from_noisy)), "with 1% noise");
  demo.metric("network_seconds", seconds, "for the clean points");
  demo.metric("classical_max_relative_error", worst(calibrated),
              "a fitted simulation, which is also told the conditions");
  demo.metric("classical_seconds", classical_seconds);
  demo.metric("sparse_relative_l2", error_of(from_sparse),
              fmt::format("of the whole field, from {} points", count / 10));
  demo.metric("plain_relative_l2", error_of(plain), "the same, without the equation");

  Rows table{{"exact", 1., Value(), viscosity, Value()}};
  for (const auto& [name, fit] :
       {std::pair{"clean", &from_clean}, {"noisy", &from_noisy}, {"sparse", &from_sparse}}) {
    const std::vector<nn::UnknownEstimate>& found = fit->unknowns;
    table.push_back({name, found[0].value, found[0].sd, found[1].value, found[1].sd});
  }
  table.push_back({"classical", calibrated.at({0}), Value(), calibrated.at({1}), Value()});
  Report& report = demo.report;
  report.section("The coefficients of u_t + a u u_x = ν u_xx");
  demo.table("Coefficients", {"fit", "a", "sd of a", "ν", "sd of ν"}, table);

  report.section("Physics against supervision");
  report.text(
      "Few of the sparse points fall in the shock. The equation fills the gaps between them.");
  report.grid(3);
  report.plot("Sparse data", "t", "x")
      .shaded_points(select(sparse.points, 1, 1), select(sparse.points, 1, 0), sparse.values, "u");
  for (const auto& [title, fit] :
       {std::pair{"Error with the equation", &from_sparse}, {"Error without it", &plain}}) {
    const Tensor error = reshape(flatten((*fit)(grid)) - field, {t.size(), x.size()});
    report.plot(title, "t", "x").heat_map(t, x, transpose(error), "u − exact");
  }
  show_training(demo, from_clean);
}

const bool registered = add_demo({
    .name = "inverse",
    .topic = Topic::differential_equations,
    .question = "An equation's coefficients from data; physics against supervision",
    .run = run,
});

}  // namespace
}  // namespace reel::app
