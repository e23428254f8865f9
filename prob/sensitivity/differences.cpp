// A difference with step h is wrong by c h^2 from truncation, and by noise / h^order from rounding.
// Repeating it with 2h measures the first error and lets us remove it (Richardson). The search
// moves h until the sum of the two errors is small, or stops falling.
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/differences.hpp>

namespace reel::prob {
namespace {

struct Term {
  double offset, weight;
};
using Stencil = std::vector<Term>;

// `side` is 0 for central differences, and 1 or -1 at the edge of where the simulator works.
Stencil stencil(int order, double side) {
  if (side == 0)
    return order == 1 ? Stencil{{-1, -0.5}, {1, 0.5}} : Stencil{{-1, 1}, {0, -2}, {1, 1}};
  if (order == 1) return {{0, -1.5 * side}, {side, 2 * side}, {2 * side, -0.5 * side}};
  return {{0, 2}, {side, -5}, {2 * side, 4}, {3 * side, -1}};
}

struct Trial {
  double step = 0, side = 0;
  double derivative = NAN, truncation = NAN, rounding = NAN;

  double error() const { return truncation + rounding; }
  bool is_nonzero() const { return std::abs(derivative) > 10 * error(); }
};

class Differencer {
 public:
  Differencer(const Simulator& simulator, const Tensor& point, double precision)
      : run_(simulator.runner()),
        point_(point.to_vector()),
        value_(run_(point_)),
        precision_(precision) {}

  double value() const { return value_; }

  Trial search(Index input, int order, double scale) const {
    Trial best;
    for (const double side : {0, 1, -1}) {
      best = attempt(input, order, side, std::pow(precision_, 1.0 / (order + 2)) * scale);
      for (int cuts = 0; cuts < most_cuts && is_coarse(best) && can_shrink(best, input); ++cuts)
        best = attempt(input, order, side, best.step / ratio);
      if (std::isfinite(best.error())) return refine(best, input, order, scale);
    }
    return best;
  }

  // One first difference of another.
  double mixed(Index i, const Trial& along_i, Index j, const Trial& along_j) const {
    double sum = 0;
    for (const Term& a : stencil(1, along_i.side)) {
      for (const Term& b : stencil(1, along_j.side)) {
        const double output = at(i, a.offset * along_i.step, j, b.offset * along_j.step);
        sum += a.weight * b.weight * (output - value_);
      }
    }
    return sum / along_i.step / along_j.step;
  }

 private:
  static constexpr double ratio = 16;  // between the steps tried
  static constexpr int most_cuts = 16;

  double at(Index i, double move_i, Index j = 0, double move_j = 0) const {
    if (move_i == 0 && move_j == 0) return value_;
    std::vector<double> moved = point_;
    moved[i] += move_i;
    moved[j] += move_j;
    return run_(moved);
  }

  Trial attempt(Index input, int order, double side, double wanted_step) const {
    const double x = std::abs(point_[input]), step = (x + wanted_step) - x;  // so x + step is exact
    double noise = 0;
    const auto difference = [&](double h) {
      double sum = 0;
      for (const auto& [offset, weight] : stencil(order, side)) {
        const double output = at(input, offset * h);
        sum += weight * (output - value_);
        const double from_input = 0x1p-52 * std::abs(output - value_) * x / h;
        noise = std::max(noise, std::abs(weight) * (precision_ * std::abs(output) + from_input));
      }
      return sum / std::pow(h, order);
    };
    const double fine = difference(step), excess = (difference(2 * step) - fine) / 3;
    return {step, side, fine - excess, std::abs(excess), 2 * noise / std::pow(step, order)};
  }

  // A run failed, or the step passes over the function's features. Then the errors mean nothing.
  bool is_coarse(const Trial& trial) const {
    return !std::isfinite(trial.error()) ||
           (trial.truncation > 0.01 * std::abs(trial.derivative) &&
            trial.truncation > trial.rounding / std::sqrt(precision_));
  }

  bool can_shrink(const Trial& trial, Index input) const {
    return trial.step / ratio > 0x1p-50 * std::abs(point_[input]);
  }

  Trial refine(Trial best, Index input, int order, double scale) const {
    const double goal = std::pow(precision_, order == 1 ? 0.5 : 1.0 / 3);
    const auto is_good = [&] { return best.error() <= goal * std::abs(best.derivative); };
    const double start = best.step;
    while (!is_good() && best.truncation > best.rounding && can_shrink(best, input)) {
      const Trial next = attempt(input, order, best.side, best.step / ratio);
      const bool agrees = std::abs(next.derivative - best.derivative) < 3 * best.error();
      if (!agrees || !(next.error() < best.error() / 2)) break;
      best = next;
    }
    // While the output has not moved, a long step would only find a kink far away.
    const double reach = 0.01 * std::max(scale, 1.0);
    while (!is_good() && best.step >= start && (best.is_nonzero() || best.step * ratio < reach)) {
      const Trial next = attempt(input, order, best.side, best.step * ratio);
      if (is_coarse(next) || !(next.error() < best.error())) break;
      best = next;
    }
    return best;
  }

  Simulator::BlackBox run_;
  std::vector<double> point_;
  double value_, precision_;
};

Tensor second_differences(const Differencer& differencer, const std::vector<double>& scales) {
  const Index count = std::ssize(scales);
  std::vector<double> hessian(count * count);
  std::vector<Trial> trials;
  for (Index i = 0; i < count; ++i) {
    trials.push_back(differencer.search(i, 2, scales[i]));
    hessian[i * count + i] = trials[i].derivative;
    for (Index j = 0; j < i; ++j) {
      hessian[i * count + j] = differencer.mixed(i, trials[i], j, trials[j]);
      hessian[j * count + i] = hessian[i * count + j];
    }
  }
  return tensor(hessian, {count, count});
}

}  // namespace

Differences finite_differences(const Simulator& simulator, const Tensor& point, bool with_hessian,
                               const DifferenceOptions& options) {
  const Tensor given = options.scales.defined() ? options.scales : where(point == 0, 1, abs(point));
  if (point.rank() != 1 || given.shape() != point.shape() ||
      all(is_finite(given) & (given > 0)).item() == 0) {
    fail("finite_differences", "needs a finite vector and a positive scale for each input, got {}.",
         given);
  }
  if (!(options.precision > 0) || options.precision > 0.01)
    fail("finite_differences", "needs a precision in (0, 0.01], got {}.", options.precision);
  const Differencer differencer(simulator, point, options.precision);
  if (std::isnan(differencer.value()))
    fail<NumericalError>("finite_differences", "the run at {} fails.", point);

  std::vector<double> scales = given.to_vector();
  std::vector<double> gradient, errors;
  for (Index i = 0; i < point.size(); ++i) {
    const Trial trial = differencer.search(i, 1, scales[i]);
    gradient.push_back(trial.derivative);
    errors.push_back(trial.error());
    if (trial.is_nonzero()) scales[i] = trial.step / std::cbrt(options.precision);  // as learnt
  }
  return {differencer.value(), tensor(gradient), tensor(errors),
          with_hessian ? second_differences(differencer, scales) : Tensor{}};
}

}  // namespace reel::prob
