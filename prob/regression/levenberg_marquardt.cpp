#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/design.hpp>
#include <reel/prob/regression/levenberg_marquardt.hpp>

namespace reel::prob {
namespace {

using nn::Stop;
constexpr double epsilon = std::numeric_limits<double>::epsilon();

// The trust region is a ball in parameters times scales.
enum class Scales : std::uint8_t {
  by_jacobian,  // the greatest length that each column has had, which no choice of units changes
  by_start,     // 1 / |start|, so that a parameter with a tiny column cannot run away
  none,
};

struct Strategy {
  Scales scales;
  double radius;  // the first, relative to the scaled start
  double nudge;   // of the start, to leave a saddle or a symmetry
  bool linear_first;
};

constexpr std::array strategies{
    Strategy{Scales::by_jacobian, 1, 0, false},   Strategy{Scales::by_start, 0.1, 0, true},
    Strategy{Scales::by_jacobian, 100, 0, false}, Strategy{Scales::none, 0.01, 0, false},
    Strategy{Scales::by_start, 0.1, 0.1, true},   Strategy{Scales::by_jacobian, 0.1, 1, true}};

Tensor or_one(const Tensor& x) { return where(x > 0, x, 1.0); }

// The residuals r and their Jacobian J at some parameters.
struct Point {
  Tensor x;
  double rss = HUGE_VAL;
  Index rows = 0;
  Tensor system;   // [J, -r] in few rows
  Tensor lengths;  // of J's columns

  Spectrum spectrum(const Tensor& scales, double cutoff) const {
    return spectrum_of(system / concat({scales, ones({1})}), cutoff);
  }
  // With columns of length 1, so that units do not decide the rank.
  Spectrum gauss_newton() const {
    return spectrum(or_one(lengths), 8 * epsilon * std::sqrt(static_cast<double>(rows)));
  }
};

// The point at x, if its rss is below `ceiling` and everything there is finite.
std::optional<Point> try_point(const Residuals& residuals, const Tensor& x, double ceiling) {
  try {
    const Tensor r = residuals.values(x);
    Point point{.x = x, .rss = sum(square(r)).item(), .rows = r.size()};
    if (!(point.rss < ceiling)) return std::nullopt;
    point.system = compress_rows(concat({residuals.jacobian(x), -unsqueeze(r, 1)}, 1));
    point.lengths = norm(slice(point.system, 1, 0, -1), 0);
    if (is_finite(sum(point.lengths)).item() != 0) return point;
  } catch (const NumericalError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// The damping at which the step has about this length, or 0 if the undamped one is shorter.
// 1 / length is nearly linear in the damping, so Newton's method on it takes a few steps.
double damping_for(const Spectrum& spectrum, double radius) {
  const std::vector<double> values = spectrum.values.to_vector();
  const std::vector<double> projections = spectrum.projections.to_vector();
  double damping = 0;
  for (int iteration = 0; iteration < 100; ++iteration) {
    double squared = 0, slope = 0;
    for (Index i = 0; i < spectrum.rank; ++i) {
      const double curvature = values[i] * values[i] + damping;
      const double part = values[i] * projections[i] / curvature;
      squared += part * part;
      slope += part * part / curvature;
    }
    const double excess = std::sqrt(squared) / radius - 1;
    if (!(excess > 0.05)) break;
    damping += excess * squared / slope;
  }
  return damping;
}

// Heights and offsets may start many orders of magnitude out, and would drag the other parameters
// with them. Each exact solve for them alone gains the digits of a float64.
Point solve_linear_parameters(const Residuals& residuals, Point point) try {
  const Tensor linear = linear_parameters(residuals, point.x);
  for (int round = 0; round < 5; ++round) {
    Point part = point;
    part.system *= concat({linear, ones({1})});
    const Tensor step = linear * part.gauss_newton().weights(0) / or_one(point.lengths);
    point = try_point(residuals, point.x + step, point.rss).value_or(point);
  }
  return point;
} catch (const NumericalError&) {
  return point;
}

// Near the minimum the rss no longer shows a gain, at half the digits. The part of the residuals
// that a step could still remove does, so Gauss-Newton steps go on while that shrinks.
Point polish(const Residuals& residuals, Point point) {
  Spectrum spectrum = point.gauss_newton();
  for (int iteration = 0; iteration < 30; ++iteration) {
    const Tensor x = point.x + spectrum.weights(0) / or_one(point.lengths);
    const std::optional<Point> next = try_point(residuals, x, point.rss * (1 + 1e-6));
    if (!next) break;
    const Spectrum there = next->gauss_newton();
    if (!(norm(there.projections).item() < 0.95 * norm(spectrum.projections).item())) break;
    point = *next;
    spectrum = there;
  }
  return point;
}

NonlinearReport report_at(const Point& point, const NonlinearOptions& options) {
  const Spectrum spectrum = point.gauss_newton();
  const Tensor lengths = or_one(point.lengths);
  NonlinearReport report{.values = point.x, .rss = point.rss};
  report.degrees_of_freedom = point.rows - spectrum.rank;
  const auto spare = static_cast<double>(report.degrees_of_freedom);
  report.noise_variance = options.noise_variance.value_or(spare > 0 ? point.rss / spare : NAN);
  report.noise_is_known = options.noise_variance.has_value();
  const Tensor root = spectrum.inverse_root(0) / unsqueeze(lengths, 1);
  report.covariance_root = std::sqrt(report.noise_variance) * root;
  report.undetermined = sum(square(spectrum.null_space()), 1) > 1e-12;
  report.standard_errors = where(report.undetermined, HUGE_VAL, norm(report.covariance_root, 1));

  const double noise = spare > 0 ? std::sqrt(point.rss / spare) : 0;
  const double rounding = 100 * epsilon * norm(point.lengths * point.x).item();
  const bool settled = norm(spectrum.projections).item() <= 1e-3 * noise + rounding ||
                       all(abs(spectrum.weights(0) / lengths) <= 1e-8 * abs(point.x)).item() != 0;
  report.stop = settled ? Stop::converged : Stop::stalled;
  return report;
}

NonlinearReport attempt(const Residuals& residuals, Point point, const Strategy& strategy,
                        const NonlinearOptions& options, Index& iterations) {
  if (strategy.linear_first) point = solve_linear_parameters(residuals, point);
  Tensor longest = point.lengths;
  const Tensor fixed =
      strategy.scales == Scales::by_start ? 1 / or_one(abs(point.x)) : ones_like(point.x);
  const auto current_scales = [&] {
    return strategy.scales == Scales::by_jacobian ? or_one(longest) : fixed;
  };
  double radius = strategy.radius * or_one(norm(current_scales() * point.x)).item();
  std::optional<Stop> cut_short;
  bool has_tried = false;
  Spectrum spectrum = point.spectrum(current_scales(), epsilon);
  for (Index steps = 0; !cut_short;) {
    const double damping = damping_for(spectrum, radius);
    const Tensor step = spectrum.weights(damping), parts = spectrum.fitted_parts(damping);
    const double predicted = sum(square(spectrum.projections) * parts * (2 - parts)).item();
    const double length = norm(step).item();
    if (!(predicted > 10 * epsilon * point.rss)) {
      // A start far too small makes a first radius in which no gain can show.
      if (has_tried || damping == 0 || !(radius < 1e300)) break;
      radius *= 1e3;
      continue;
    }
    const std::optional<Point> next =
        try_point(residuals, point.x + step / current_scales(), point.rss - 1e-4 * predicted);
    has_tried = true;
    const double agreement = next ? (point.rss - next->rss) / predicted : 0;
    if (agreement < 0.25) radius = (next ? 0.5 : 0.25) * length;
    if (agreement > 0.75) radius = std::max(radius, 2 * length);
    if (!next) continue;
    point = *next;
    longest = maximum(longest, point.lengths);
    spectrum = point.spectrum(current_scales(), epsilon);
    ++iterations;
    if (++steps >= options.max_iterations) cut_short = Stop::iteration_limit;
    if (options.monitor && !options.monitor(iterations, point.rss)) cut_short = Stop::interrupted;
  }
  if (!cut_short) point = polish(residuals, point);
  NonlinearReport report = report_at(point, options);
  // A column that has vanished marks a plateau, such as exp(-b x) at a huge b, and not a minimum.
  const bool collapsed = any(point.lengths < 1e-100 * longest).item() != 0;
  if (collapsed && point.rss > 0) report.stop = Stop::stalled;
  if (cut_short && (!report.converged() || cut_short == Stop::interrupted))
    report.stop = *cut_short;
  return report;
}

bool is_sound(const NonlinearReport& report) {
  return report.converged() && any(report.undetermined).item() == 0;
}

// The lower rss wins, and between equal ones the sounder.
bool is_better(const NonlinearReport& report, const NonlinearReport& other) {
  if (std::abs(report.rss - other.rss) > 1e-8 * other.rss) return report.rss < other.rss;
  return std::pair(report.converged(), is_sound(report)) >
         std::pair(other.converged(), is_sound(other));
}

}  // namespace

Tensor NonlinearReport::covariance() const {
  return matmul(covariance_root, transpose(covariance_root));
}

Tensor linear_parameters(const Residuals& residuals, const Tensor& x) {
  const Tensor before = residuals.jacobian(x);
  Tensor linear = zeros_like(x);
  for (Index j = 0; j < x.size(); ++j) {
    const Tensor more = linear + pad(ones({1}), 0, j, x.size() - j - 1);
    const Tensor change = norm(residuals.jacobian(x + 0.37 * more * or_one(abs(x))) - before, 0);
    if (all((more == 0) | (change <= 1e-10 * norm(before, 0))).item() != 0) linear = more;
  }
  return linear;
}

NonlinearReport levenberg_marquardt(const Residuals& residuals, const Tensor& start,
                                    const NonlinearOptions& options) {
  const Index size = start.size();
  if (size == 0) fail("least squares", "needs a parameter to fit, got none");
  NonlinearReport best{.values = start,
                       .standard_errors = full({size}, NAN),
                       .covariance_root = full({size, size}, NAN),
                       .undetermined = zeros({size}, DType::boolean),
                       .rss = NAN,
                       .noise_variance = NAN};
  Rng rng;
  Index iterations = 0, attempts = 0;
  for (const Strategy& strategy : strategies) {
    const Tensor x = start + strategy.nudge * or_one(abs(start)) * rng.uniform({size}, -1, 1);
    const std::optional<Point> first = try_point(residuals, x, HUGE_VAL);
    if (!first) continue;
    if (first->rows == 0) fail("least squares", "needs a residual at least, got none");
    const NonlinearReport report = attempt(residuals, *first, strategy, options, iterations);
    if (attempts++ == 0 || is_better(report, best)) best = report;
    if (report.stop == Stop::interrupted) best.stop = Stop::interrupted;
    if (is_sound(best) || best.stop == Stop::interrupted || attempts >= options.max_attempts) break;
  }
  best.iterations = iterations;
  best.attempts = attempts;
  return best;
}

}  // namespace reel::prob
