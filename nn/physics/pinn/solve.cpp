// The loss is a sum of squares and the network is small, so Gauss-Newton steps are affordable, and
// a few hundred of them go further than tens of thousands of gradients.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/engine/tape.hpp>
#include <reel/nn/physics/pinn/assess.hpp>
#include <reel/nn/physics/pinn/scaling.hpp>

namespace reel::nn {
namespace {

constexpr Index most_weights = 10000;
constexpr Index most_points = 1000000;
constexpr Index most_jacobian_entries = Index{1} << 28;  // 2 GB
constexpr Index usual_work = Index{1} << 40;             // steps x residuals x weights^2
constexpr Index time_stages = 10;
constexpr double rough_fit = 3e-3;  // relative residuals
constexpr double good_fit = 1e-3;

PinnNetwork initial_network(const PinnProblem& problem, const PinnOptions& options, Rng& rng) {
  const Index inputs = input_count(problem.domain);
  std::vector<Index> widths = options.hidden;
  const Index width = 6 + 2 * (std::ssize(problem.domain) + problem.outputs);
  if (widths.empty()) widths.assign(5, std::clamp<Index>(width, 12, 20));
  widths.insert(widths.begin(), inputs + 2 * options.fourier_features);
  widths.push_back(problem.outputs);
  double weights = 0;
  for (std::size_t i = 1; i < widths.size(); ++i) {
    weights += static_cast<double>(widths[i - 1] + 1) * static_cast<double>(widths[i]);
  }
  if (weights > most_weights) {
    fail("PINN", "factorises a dense matrix, for at most {} weights, got {}.", most_weights,
         weights);
  }

  // Biases keep the network from starting as an odd function. It starts close to the offset.
  PinnNetwork network{.mlp = Mlp(widths, rng)};
  for (Linear& layer : network.mlp.layers) layer.bias = 0.3 * rng.normal(layer.bias.shape());
  network.mlp.layers[0].weight *= 2;
  Linear& last = network.mlp.layers.back();
  last = {last.weight / 10, zeros_like(last.bias)};
  if (options.fourier_features > 0) {
    std::vector<double> per_wave;  // an input on a circle already turns once across the domain
    for (const Interval& side : problem.domain) {
      per_wave.insert(per_wave.end(), side.periodic ? 2 : 1, side.periodic ? 1 : std::numbers::pi);
    }
    network.frequencies = options.fourier_waves * tensor(per_wave, {inputs, 1}) *
                          rng.normal({inputs, options.fourier_features});
  }
  return network;
}

class Trainer {
 public:
  Trainer(const PinnProblem& problem, const PinnOptions& options)
      : problem_(problem), options_(options), rng_(options.seed) {
    scaling_.choose_units(network_);
    sizes_ = scaling_.sizes(network_);
    for (const Term& term : terms_) emphasis_.push_back(term.kind == TermKind::condition ? 2 : 1);
    loss_.weigh(sizes_, emphasis_);
    const Index weights = flatten_parameters(network_).size();
    if (steps_ == 0)
      steps_ = std::clamp<Index>(usual_work / weights / weights / loss_.rows(), 150, 400);
    if (loss_.rows() * weights > most_jacobian_entries) {
      fail("PINN", "would need over 2 GB for {} residuals. Use fewer points or weights.",
           loss_.rows());
    }
  }

  PinnSolution run() {
    PinnSolution solution{.problem = problem_};
    for (Index step = 1; step <= steps_; ++step) {
      const Linearization here = loss_.linearized(network_);
      const double before = sum(square(here.residuals)).item();
      if (!std::isfinite(before)) break;
      solution.losses.push_back(before);
      if (is_finished(step, before)) break;

      Tensor weights = flatten_parameters(network_);
      const double after = optimizer_.step(weights, here, [&](const Tensor& trial) {
        return loss_.residuals(unflatten_parameters(trial, network_));
      });
      network_ = unflatten_parameters(weights, network_);
      if (options_.monitor && !is_true_on_all_ranks(options_.monitor({step, steps_, after}))) {
        solution.doubts.emplace_back("Training was interrupted.");
        break;
      }
      adapt(step, std::sqrt(after));
      loss_.renew_points(network_, optimizer_.leverages(here.jacobian, rng_), reached(), rng_);
    }
    const bool last_is_best = sum(square(loss_.residuals(network_))).item() <= best_.loss;
    solution.network = last_is_best || best_.step == 0 ? network_ : best_.network;
    solution.points = loss_.points(0);
    solution.eager_reason = loss_.eager_reason();
    assess(solution, loss_, options_.trusted, rng_);
    return solution;
  }

 private:
  Index point_count() const {
    if (options_.points > 0) return options_.points;
    const std::size_t axes = problem_.domain.size();
    const double per_weight = axes == 1 ? 0.5 : axes == 2 ? 2 : 3;
    const auto weights = static_cast<double>(flatten_parameters(network_).size());
    return std::lround(per_weight * weights / std::sqrt(problem_.outputs));  // each has more rows
  }

  // The loss before a step includes the worst of the new points, so it cannot be overfitted.
  bool is_finished(Index step, double loss) {
    if (stage_ < time_stages) return false;
    if (loss < best_.loss) best_ = {network_, loss, step};
    if (loss < 0.9 * milestone_.loss) milestone_ = best_;
    const bool stalled = step - milestone_.step > std::max<Index>(50, steps_ / 4);
    return stalled || std::sqrt(loss) < options_.tolerance;
  }

  // Time marching: later times join only once earlier ones are right, since a network that is shown
  // them all at once may settle on a solution that starts from somewhere else.
  std::vector<Interval> reached() const {
    std::vector<Interval> box = problem_.domain;
    if (!time_ || stage_ == time_stages) return box;
    Interval& time = box[*time_];
    time.high = std::lerp(time.low, time.high, static_cast<double>(stage_) / time_stages);
    return box;
  }

  void adapt(Index step, double fit) {
    const std::vector<double> emphasis = emphasis_;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      // Stiff conditions slow the first steps, but in the end their errors spread everywhere.
      if (terms_[i].kind == TermKind::condition && stage_ == time_stages && fit < good_fit) {
        emphasis_[i] = 10;
      }
      // What is left of the misfit is noise, and the equations must not be bent to follow it.
      if (terms_[i].kind == TermKind::data && (step == 40 || step == 80 || step == 160)) {
        emphasis_[i] =
            std::clamp(good_fit / loss_.measure(network_, i, rng_)[0].relative, 0.02, 1.);
      }
    }
    const bool rescaled = step % 10 == 0 && step <= 40 && review_scale();
    if (rescaled || emphasis != emphasis_) {
      loss_.weigh(sizes_, emphasis_);
      best_ = milestone_ = {};
    }
    const bool late = 2 * step * time_stages >= stage_ * steps_;
    if (stage_ < time_stages && (fit < rough_fit || late)) ++stage_;
  }

  // The first scales were guesses, and by now the network knows better. Its last layer takes up the
  // change, so the solution stays as it is.
  bool review_scale() {
    const Tensor& points = loss_.points(0);
    const Tensor output = network_(problem_.domain, split(points, 1, points.shape(1)));
    const Tensor spread = root_mean_square((output - network_.offset) / network_.scale);
    const Tensor is_off = (spread > 3) | (spread < 1. / 3);
    if (any(is_off).item() == 0) return false;
    const Tensor change = where(is_off, maximum(spread, 0.2), 1);
    Linear& last = network_.mlp.layers.back();
    last = {last.weight / change, last.bias / change};
    network_.scale = network_.scale * change;
    sizes_ = scaling_.sizes(network_);
    return true;
  }

  struct Snapshot {
    PinnNetwork network;
    double loss = INFINITY;
    Index step = 0;
  };

  const PinnProblem& problem_;
  const PinnOptions& options_;
  Index steps_ = options_.steps;
  Rng rng_;
  const std::vector<Term> terms_ = terms_of(problem_);
  const Scaling scaling_{problem_, terms_};
  const std::optional<int> time_ = time_axis(problem_);
  Index stage_ = time_ ? 1 : time_stages;
  PinnNetwork network_ = initial_network(problem_, options_, rng_);
  PinnLoss loss_{problem_, terms_, point_count(), reached(), rng_};
  Tensors sizes_;
  std::vector<double> emphasis_;
  GaussNewton optimizer_;
  Snapshot best_;
  Snapshot milestone_;  // the last clear improvement
};

}  // namespace

PinnSolution solve_pinn(const PinnProblem& problem, const PinnOptions& options) {
  check_problem(problem);
  if (std::min({options.points, options.steps, options.fourier_features}) < 0) {
    fail("PINN", "`points`, `steps` and `fourier_features` cannot be negative.");
  }
  if (options.points > most_points) {
    fail("PINN", "takes at most {} points, got {}.", most_points, options.points);
  }
  const Untaped untaped;
  return Trainer(problem, options).run();
}

}  // namespace reel::nn
