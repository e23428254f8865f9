#include <algorithm>
#include <reel/engine/ops.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/prob/mcmc/adaptation.hpp>
#include <reel/prob/mcmc/leapfrog.hpp>
#include <utility>

namespace reel::prob {
namespace {

// Shares of warm-up. The first is the way in from the start, where divergences mean nothing. After
// the second, the metric is fixed and only the step size is tuned.
constexpr double arrival_share = 0.1, metric_share = 0.85;
constexpr double shortest_window = 10;
constexpr double max_log_step = 40, max_log_cut = 1.5;

// Doubles or halves the step size until one step is accepted about half the time.
double search_step_size(Walker& walker) {
  Particle start;
  start.launch(walker);
  const auto is_accepted = [&](double step) {
    Particle moved = start;
    moved.leapfrog(walker, step);
    return moved.energy() - start.energy() < std::log(2);
  };
  double step = 0.5;
  const bool grows = is_accepted(step);
  for (int tries = 0; tries < 50 && is_accepted(step) == grows; ++tries) step *= grows ? 2 : 0.5;
  return grows ? step / 2 : step;
}

double prepare(Walker& walker) {
  const Vector& gradient = walker.point.gradient;
  const std::size_t size = walker.point.x.size();
  walker.metric = {.scales = Vector(size, 1)};
  if (gradient.empty()) return walker.step_size = 0.5 / std::sqrt(static_cast<double>(size));
  for (std::size_t i = 0; i < size; ++i) {
    walker.metric.scales[i] = 1 / std::sqrt(std::max(std::abs(gradient[i]), 1.0));
  }
  return walker.step_size = search_step_size(walker);
}

// Of a symmetric matrix. Rounding may leave a small eigenvalue at or below zero.
Tensor matrix_power(const Tensor& matrix, double exponent) {
  const auto [values, vectors] = linalg::eigh(matrix);
  return matmul(vectors * pow(maximum(values, 1e-15 * max(values)), exponent), transpose(vectors));
}

// The covariance of the rows of `values` times `scales`, after scaling it to a mean variance of 1
// and adding `ridge` to the diagonal. The step size makes up for the overall scale.
Tensor covariance_of(const Vector& values, const Tensor& scales, double ridge) {
  const Index size = scales.size();
  const Tensor rows = tensor(values, {std::ssize(values) / size, size}) * scales;
  const Tensor centred = rows - mean(rows, 0);
  return matmul(transpose(centred), centred) * (size / sum(square(centred))) + ridge * eye(size);
}

}  // namespace

double StepSizeTuner::next(double acceptance, double target) {
  // Near 1, the acceptance responds less to the step, and each miss must count for more.
  const double gain = 70 / (++count_ + 20) * std::max(1.0, 0.2 / (1 - target));
  const double change = std::max(gain * (acceptance - target), -max_log_cut);
  log_step_ = std::clamp(log_step_ + change, -max_log_step, max_log_step);
  const double root = std::sqrt(count_);
  log_average_ += (log_step_ - log_average_) / (root * std::sqrt(root));
  return std::exp(log_step_);
}

void Spread::add(const Vector& x) {
  const double share = 1 / ++count;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double deviation = x[i] - mean[i];
    mean[i] += share * deviation;
    squares[i] += deviation * (x[i] - mean[i]);
  }
}

Adaptation::Adaptation(Walker& walker, const AdaptationPlan& plan)
    : plan_(plan), tuner_(prepare(walker)), older_(walker.point), newer_(walker.point) {}

void Adaptation::update(Walker& walker, const Outcome& outcome) {
  const double progress = static_cast<double>(++iteration_) / static_cast<double>(plan_.iterations);
  if (progress > arrival_share && outcome.divergent) ++divergences_;
  if (progress <= metric_share) learn_metric(walker);
  walker.step_size = tuner_.next(outcome.acceptance, wanted_acceptance());
  if (iteration_ == plan_.iterations) walker.step_size = tuner_.settled();
}

// The mean acceptance hides a narrow region that the steps are too long for, but divergences show
// it. Past a tolerated few, the share of rejections is cut in proportion to their number. The cut
// has a limit, since no step is short enough for a density that simply ends.
double Adaptation::wanted_acceptance() const {
  const double tolerated = std::max(2.0, static_cast<double>(plan_.iterations) / 500);
  return 1 - (1 - plan_.target_acceptance) / std::clamp(divergences_ / tolerated, 1.0, 8.0);
}

void Adaptation::learn_metric(Walker& walker) {
  const Point& point = walker.point;
  for (Window* window : {&older_, &newer_}) {
    window->x.add(point.x);
    window->gradient.add(point.gradient);
    if (!plan_.dense) continue;
    window->all_x.insert(window->all_x.end(), point.x.begin(), point.x.end());
    window->all_gradients.insert(window->all_gradients.end(), point.gradient.begin(),
                                 point.gradient.end());
  }
  const auto done = static_cast<double>(iteration_);
  const bool is_last = done + 1 > metric_share * static_cast<double>(plan_.iterations);
  const bool has_grown = newer_.x.count >= std::max(shortest_window, done / 4);

  // Without gradients, a window says little until the chain has had time to cross it.
  const bool is_continual = !plan_.dense && !point.gradient.empty();
  if (older_.x.count >= 3 && (is_continual || has_grown || is_last)) {
    fit_scales(walker.metric);
    if (plan_.dense) fit_shape(walker.metric);
  }
  if (has_grown) older_ = std::exchange(newer_, Window(point));
}

// A coordinate that has not moved keeps its scale.
void Adaptation::fit_scales(Metric& metric) const {
  const Vector& slopes = older_.gradient.squares;
  for (std::size_t i = 0; i < metric.scales.size(); ++i) {
    const double squares = older_.x.squares[i];
    const double variance = slopes.empty() || slopes[i] == 0 ? squares / (older_.x.count - 1)
                                                             : std::sqrt(squares / slopes[i]);
    if (variance > 0 && std::isfinite(variance)) metric.scales[i] = std::sqrt(variance);
  }
}

// With covariances X of the draws and G of the gradients, the best C solves C G C = X. The same
// ridge in both leaves C the identity in directions that the window has not explored.
void Adaptation::fit_shape(Metric& metric) const {
  const Tensor scales = tensor(metric.scales);
  const bool has_gradients = !older_.all_gradients.empty();
  const double draws_per_axis = older_.x.count / static_cast<double>(scales.size());
  const double ridge = has_gradients ? 1e-8 : std::min(1.0, 1 / std::pow(draws_per_axis, 2));
  Tensor covariance = covariance_of(older_.all_x, 1 / scales, ridge);
  if (has_gradients) {
    const Tensor slopes = covariance_of(older_.all_gradients, scales, ridge);
    if (all(is_finite(slopes + covariance)).item() == 0) return;
    const Tensor root = matrix_power(slopes, 0.5);
    const Tensor inverse_root = matrix_power(slopes, -0.5);
    const Tensor middle = matrix_power(matmul(root, matmul(covariance, root)), 0.5);
    covariance = matmul(inverse_root, matmul(middle, inverse_root));
  }
  if (all(is_finite(covariance)).item() != 0) {
    metric.shape = matrix_power(covariance, 0.5).to_vector();
  }
}

}  // namespace reel::prob
