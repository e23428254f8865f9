#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/physics/pinn.hpp>

namespace reel::nn {
namespace {

constexpr Index candidates_per_point = 10;

// One set of points for the equation, and then one for each condition.
using Samples = Tensors;

// The network sees each coordinate scaled to [-1, 1].
Tensor field(const PinnProblem& problem, const Mlp& network, const Tensors& x) {
  Tensors scaled;
  for (const auto& [low, high] : problem.domain) {
    scaled.push_back((x[scaled.size()] - (low + high) / 2) * (2 / (high - low)));
  }
  const Tensor output = network(concat(scaled, 1));
  return problem.trial ? problem.trial(output, x) : output;
}

Tensors coordinates(const PinnProblem& problem, const Tensor& points) {
  if (points.rank() != 2 || points.shape(1) != std::ssize(problem.domain)) {
    fail("PINN", "needs points of shape [points, {}], got {}.", problem.domain.size(),
         points.shape());
  }
  return split(cast(points, DType::float64), 1, points.shape(1));
}

Tensor residual_at(const PinnProblem& problem, const FieldFunction& residual, const Mlp& network,
                   const Tensor& points) {
  Tape tape;
  const Tensors x = watch_parameters(tape, coordinates(problem, points));
  Tensor values = residual(field(problem, network, x), x);
  if (values.rank() != 2 || values.shape(0) != points.shape(0) ||
      (values.shape(1) == values.shape(0) && values.shape(0) > 16)) {
    fail("PINN", "needs a residual of shape [{}, equations], got {}. Did a flat tensor broadcast?",
         points.shape(0), values.shape());
  }
  return values;
}

Tensor loss(const Mlp& network, const PinnProblem& problem, const Samples& samples) {
  Tensor total = mean(square(residual_at(problem, problem.residual, network, samples[0])));
  for (std::size_t i = 0; i < problem.conditions.size(); ++i) {
    const Condition& condition = problem.conditions[i];
    total += condition.weight *
             mean(square(residual_at(problem, condition.residual, network, samples[1 + i])));
  }
  return total;
}

Tensor uniform_points(const std::vector<Interval>& box, Index count, Rng& rng) {
  Tensors columns;
  for (const auto& [low, high] : box) columns.push_back(rng.uniform({count, 1}, low, high));
  return concat(columns, 1);
}

void check_problem(const PinnProblem& problem, const PinnOptions& options) {
  if (!problem.residual || problem.domain.empty()) fail("PINN", "needs a residual and a domain.");
  for (const auto& [low, high] : problem.domain) {
    if (!(low < high && std::isfinite(high - low))) {
      fail("PINN", "needs finite intervals with low < high, got [{}, {}].", low, high);
    }
  }
  for (const Condition& condition : problem.conditions) {
    if (condition.residual && condition.axis >= 0 && condition.axis < std::ssize(problem.domain))
      continue;
    fail("PINN", "a condition needs a residual and an axis below {}.", problem.domain.size());
  }
  if (std::min({options.points, options.condition_points, options.resample_every}) < 1) {
    fail("PINN", "`points`, `condition_points` and `resample_every` must be positive.");
  }
}

class Trainer {
 public:
  Trainer(const PinnProblem& problem, const PinnOptions& options)
      : problem_(problem), options_(options), rng_(options.seed) {
    std::vector<Index> widths = options.hidden;
    widths.insert(widths.begin(), std::ssize(problem.domain));
    widths.push_back(problem.outputs);
    solution_.problem = problem;
    solution_.network = Mlp(widths, rng_);
  }

  PinnSolution run() {
    run_adam();
    run_quasi_newton();
    const Tensor fresh =
        uniform_points(problem_.domain, candidates_per_point * options_.points, rng_);
    solution_.residual_rms =
        std::sqrt(mean(square(residual_size_(solution_.network, fresh))).item());
    return solution_;
  }

 private:
  // Draws in proportion to |residual| plus its mean (Wu and others, 2023), without replacement:
  // each candidate waits an exponential time at that rate, and the first to arrive are kept.
  Samples draw_samples() {
    const Tensor candidates =
        uniform_points(problem_.domain, candidates_per_point * options_.points, rng_);
    const Tensor size = residual_size_(solution_.network, candidates);
    const Tensor arrival = -log(rng_.uniform(size.shape())) / (size + mean(size));
    solution_.points = gather(candidates, slice(argsort(arrival), 0, 0, options_.points));
    Samples samples{solution_.points};
    for (const Condition& condition : problem_.conditions) {
      std::vector<Interval> face = problem_.domain;
      face[condition.axis] = {condition.at, condition.at};
      samples.push_back(uniform_points(face, options_.condition_points, rng_));
    }
    return samples;
  }

  bool note_step(double value) {
    solution_.losses.push_back(value);
    const PinnProgress progress{std::ssize(solution_.losses),
                                options_.adam_steps + options_.newton_steps, value};
    if (options_.monitor && !options_.monitor(progress)) solution_.stop = Stop::interrupted;
    if (!std::isfinite(value)) solution_.stop = Stop::bad_start;
    return solution_.stop == Stop::iteration_limit;
  }

  // Adam finds the rough shape, where curvature is not yet worth learning.
  void run_adam() {
    const auto train_step = compile_closure([&](Mlp& network, Adam& adam, const Samples& samples) {
      const auto [value, gradient] = value_and_grad(loss, network, problem_, samples);
      adam.update(network, gradient);
      return value;
    });
    Adam adam(solution_.network, {.learning_rate = options_.learning_rate});
    Samples samples;
    for (Index step = 0; step < options_.adam_steps; ++step) {
      if (step % options_.resample_every == 0) samples = draw_samples();
      ++solution_.gradients;
      if (!note_step(train_step(solution_.network, adam, samples).item())) break;
    }
    solution_.eager_reason = train_step.eager_reason();
  }

  // The curvature learnt on one set of points is kept for the next.
  void run_quasi_newton() {
    const auto curvature =
        options_.method == Method::lbfgs ? limited_memory_bfgs() : self_scaled_broyden();
    Index left = options_.newton_steps;
    while (left > 0 && solution_.stop == Stop::iteration_limit) {
      const Samples samples = draw_samples();
      const Minimum<Mlp> found = minimize(
          [&](const Mlp& network) { return loss(network, problem_, samples); }, solution_.network,
          {.max_iterations = std::min(left, options_.resample_every),
           .gradient_tolerance = 0,
           .monitor = [&](const MinimizeReport& report) { return note_step(report.value); },
           .inverse_hessian = curvature.get()});
      solution_.network = found.x;
      solution_.gradients += found.evaluations;
      solution_.eager_reason = found.eager_reason;
      if (found.iterations == 0) solution_.stop = found.stop;  // not even fresh points help
      left -= options_.resample_every;
    }
  }

  const PinnProblem& problem_;
  const PinnOptions& options_;
  Rng rng_;
  PinnSolution solution_;
  Compiled<Tensor(const Mlp&, const Tensor&)> residual_size_ =
      compile_closure([this](const Mlp& network, const Tensor& points) {
        return norm(residual_at(problem_, problem_.residual, network, points), 1);
      });
};

}  // namespace

Tensor PinnSolution::operator()(const Tensor& at) const {
  Tape tape;  // a trial solution may take derivatives
  return field(problem, network, watch_parameters(tape, coordinates(problem, at)));
}

Tensor PinnSolution::residual(const Tensor& at) const {
  return compile_closure([&](const Mlp& weights, const Tensor& points) {
    return residual_at(problem, problem.residual, weights, points);
  })(network, at);
}

PinnSolution solve_pinn(const PinnProblem& problem, const PinnOptions& options) {
  check_problem(problem, options);
  const Untaped untaped;
  return Trainer(problem, options).run();
}

}  // namespace reel::nn
