#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/nn/physics/ode/stepper.hpp>

namespace reel::nn::ode {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool all_finite(std::span<const double> numbers) {
  return std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); });
}

double largest(std::span<const double> numbers) {
  double found = 0;
  for (double number : numbers) found = std::max(found, std::abs(number));
  return found;
}

std::span<const double> numbers_of(const View& view) {
  return {view.as<double>(), static_cast<std::size_t>(view.shape.elements())};
}

[[noreturn]] void stop_at(double time, std::string_view reason) {
  fail<NumericalError>("solve_ode", "stopped at t = {:.6g}: {}", time, reason);
}

Index slot_count(const System& system) {
  if (system.options.gradient == OdeGradient::adjoint) return 0;
  if (system.options.checkpoints > 0) return system.options.checkpoints;
  return std::clamp<Index>((Index{2} << 20) / Position::width(system), 8, 256);
}

}  // namespace

Problem::Problem(Views inputs)
    : y0(numbers_of(inputs[0])),
      times(numbers_of(inputs[1])),
      parameters(inputs.subspan(2)),
      direction(times.back() < times.front() ? -1 : 1) {
  if (!all_finite(times)) fail<NumericalError>("solve_ode", "needs finite times.");
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (!is_before(times[i], times[i - 1])) continue;
    fail<NumericalError>("solve_ode", "needs the times in order, but {} follows {}.", times[i],
                         times[i - 1]);
  }
}

Trail trail_in(double* memory, const System& system) {
  return {memory, slot_count(system), Position::width(system)};
}

Index trail_length(const System& system) {
  return Trail::length(slot_count(system), Position::width(system));
}

void dense_weights(const Tableau& method, double fraction, std::span<double> weights) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    weights[i] = 0;
    for (auto term = method.dense[i].rbegin(); term != method.dense[i].rend(); ++term)
      weights[i] = (weights[i] + *term) * fraction;
  }
}

Stepper::Stepper(const System& system, const Problem& problem)
    : system_(system),
      options_(system.options),
      problem_(problem),
      size_(system.size()),
      here_(Position::width(system)),
      next_(here_),
      stages_(system.stage_count() * size_),
      weights_(system.stage_count()),
      step_(system.step) {
  absolute_ = options_.absolute_tolerance ? *options_.absolute_tolerance
                                          : 1e-3 * options_.relative_tolerance * typical_size();
  step_.add(&here_[Position::time]);
  step_.add(&h_);
  step_.add(&here_[Position::y], 2, size_);
  step_.add(problem.parameters);
  step_.add(&next_[Position::y], 2, size_);
  step_.add(stages_.data(), system.stage_count(), size_);
}

void Stepper::solve(double* states, Trail& trail) {
  const std::span times = problem_.times;
  start();
  trail.clear();
  Index done = 0;
  for (; done < std::ssize(times) && times[done] == time(); ++done)
    std::ranges::copy(problem_.y0, states + done * size_);

  while (done < std::ssize(times)) {
    if (trail.steps() == options_.max_steps) {
      const bool may_be_stiff = !options_.method.is_implicit() && options_.fixed_step == 0;
      stop_at(time(), fmt::format("it has taken max_steps = {} steps.{}", options_.max_steps,
                                  may_be_stiff ? " If the system is stiff, use rodas()." : ""));
    }
    trail.pass(here_);
    const double end = find_step();
    for (; done < std::ssize(times) && !problem_.is_before(end, times[done]); ++done)
      interpolate(times[done], states + done * size_);
    std::ranges::copy(next_, here_.begin());
  }
}

void Stepper::repeat(std::span<const double> position, Index steps, Trail& trail) {
  std::ranges::copy(position, here_.begin());
  trail.clear();
  for (trail.pass(here_); trail.steps() < steps; trail.pass(here_)) {
    find_step();
    std::ranges::copy(next_, here_.begin());
  }
}

std::vector<double> Stepper::step_to(std::span<const double> position, double end) {
  std::ranges::copy(position, here_.begin());
  if (!attempt(end)) stop_at(time(), "a step for the gradient gave a NaN or an infinity.");
  return next_;
}

std::vector<double> Stepper::slope_at_y0(double at) const {
  std::vector<double> y(problem_.y0.begin(), problem_.y0.end()), result(size_);
  Call slope(system_.slope);
  slope.add(&at);
  slope.add(y.data());
  slope.add(problem_.parameters);
  slope.add(result.data());
  slope.run();
  return result;
}

// At most 1. A start at zero says nothing of the units, so then it is how far f could move y. The
// times at which f is tried are uneven, so that a periodic force cannot vanish at them all.
double Stepper::typical_size() const {
  double size = largest(problem_.y0);
  if (size == 0) {
    const double first = problem_.times.front(), span = problem_.times.back() - first;
    for (int i = 0; i < 8; ++i) {
      const double at = first + span * std::fmod(i * std::numbers::phi, 1);
      size = std::max(size, std::abs(span) * largest(slope_at_y0(at)));
    }
  }
  return size > 0 && size < 1 ? size : 1;
}

// The first step changes y by about 1%, as measured against the tolerances.
void Stepper::start() {
  double* y = &here_[Position::y];
  here_[Position::time] = problem_.times.front();
  std::ranges::copy(problem_.y0, y);
  if (!all_finite(problem_.y0)) stop_at(time(), "y0 has a NaN or an infinity.");
  std::ranges::copy(slope_at_y0(time()), y + size_);
  if (!all_finite(here_)) stop_at(time(), "f gives a NaN or an infinity at y0.");

  double size = 1;
  double speed = 0;
  for (Index i = 0; i < size_; ++i) {
    size = std::max(size, std::abs(y[i]) / tolerance(std::abs(y[i])));
    speed = std::max(speed, std::abs(y[size_ + i]) / tolerance(std::abs(y[i])));
  }
  const double span = std::abs(problem_.times.back() - time());
  const double guess = std::max(0.01 * std::min(span, size / speed), 1e-13 * std::abs(time()));
  here_[Position::step_size] = options_.first_step > 0 ? options_.first_step : guess;
}

// The error of a step goes as h^order, so h ratio^(-1 / order) would just meet the tolerance.
double Stepper::find_step() {
  if (options_.fixed_step > 0) {
    const double end = end_of_step(options_.fixed_step);
    if (end == time()) stop_at(time(), "fixed_step is too short to change the time.");
    if (!attempt(end)) stop_at(time(), "the next step gave a NaN or an infinity. Is it too long?");
    return end;
  }
  double step_size = here_[Position::step_size];
  double most_growth = 10;
  for (bool finite = true;; ++rejected_, most_growth = 1) {
    if (!(step_size > 0x1p-50 * std::abs(time()) + std::numeric_limits<double>::min())) {
      const double size = largest(std::span(here_).subspan(Position::y, size_));
      stop_at(time(), finite ? fmt::format("no step is short enough for the tolerance, with |y| = "
                                           "{:.3g}. Does the solution blow up there?",
                                           size)
                             : "every step from there, however short, gives a NaN or an infinity.");
    }
    const double end = end_of_step(std::min(step_size, options_.max_step));
    finite = attempt(end);
    const double ratio = finite ? error_ratio() : infinity;
    const double factor = 0.9 * std::pow(ratio, -1.0 / options_.method.order);
    const double proposed = std::abs(h_) * std::clamp(factor, 0.2, most_growth);
    if (ratio <= 1) {  // a step that was cut short to meet a time says nothing against a longer one
      next_[Position::step_size] = factor > 1 ? std::max(proposed, step_size) : proposed;
      return end;
    }
    step_size = proposed;
  }
}

// Steps end on the last time and, unless they are adaptive and can interpolate, on every time.
double Stepper::end_of_step(double step_size) const {
  const bool fixed = options_.fixed_step > 0;
  const auto is_past = [&](double at) { return !problem_.is_before(time(), at); };
  const double goal = fixed || options_.method.dense.empty()
                          ? *std::ranges::partition_point(problem_.times, is_past)
                          : problem_.times.back();
  const double steps_left = std::abs(goal - time()) / step_size - 1e-6;  // less any rounding
  if (steps_left <= 1) return goal;
  return time() +
         (fixed ? (goal - time()) / std::ceil(steps_left) : problem_.direction * step_size);
}

bool Stepper::attempt(double end) {
  h_ = end - time();
  next_[Position::time] = end;
  try {
    step_.run();
  } catch (const NumericalError&) {  // such as a singular matrix
    return false;
  }
  const Index checked = options_.fixed_step > 0 ? size_ : 2 * size_;  // the next step needs a slope
  return all_finite(std::span(next_).subspan(Position::y, checked));
}

// The largest estimated error, over its tolerance.
double Stepper::error_ratio() const {
  const Tableau::Row& weights = options_.method.error;
  double worst = 0;
  for (Index i = 0; i < size_; ++i) {
    double error = 0;
    for (Index j = 0; j < std::ssize(weights); ++j) error += weights[j] * stages_[j * size_ + i];
    if (std::isnan(error)) return infinity;
    const double y = std::max(std::abs(here_[Position::y + i]), std::abs(next_[Position::y + i]));
    worst = std::max(worst, std::abs(h_ * error) / tolerance(y));
  }
  return worst;
}

void Stepper::interpolate(double at, double* state) {
  const bool at_end = at == next_[Position::time];
  std::copy_n(&(at_end ? next_ : here_)[Position::y], size_, state);
  if (at_end) return;
  dense_weights(options_.method, (at - time()) / h_, weights_);
  for (Index j = 0; j < std::ssize(weights_); ++j) {
    for (Index i = 0; i < size_; ++i) state[i] += h_ * weights_[j] * stages_[j * size_ + i];
  }
}

}  // namespace reel::nn::ode
