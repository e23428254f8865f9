#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/nn/physics/pinn/sampling.hpp>
#include <reel/nn/physics/pinn/scaling.hpp>

namespace reel::nn {
namespace {

constexpr Index probe_points = 200;
constexpr Index wave_count = 8;
constexpr double wave_number = 2;  // over half of the domain
// Forcing is a poor guide to a field's size, since derivatives magnify fine detail. So it overrules
// the conditions only by this margin.
constexpr double forcing_margin = 100;

double size_of(const Tensor& values) { return std::sqrt(mean(square(values)).item()); }
bool is_usable(double size) { return size > 0 && std::isfinite(size); }

Tensor with_entry(const Tensor& vector, Index entry, double value) {
  return where(arange(vector.size()) == entry, value, vector);
}

}  // namespace

Scaling::Scaling(const PinnProblem& problem, const std::vector<Term>& terms)
    : problem_(problem), terms_(terms) {
  Rng rng;
  for (const Term& term : terms) {
    points_.push_back(draw_points(problem, term, problem.domain, probe_points, rng));
  }
  const Tensor directions = rng.normal({input_count(problem.domain), wave_count});
  waves_.activation = sin;
  waves_.layers = {{wave_number * directions / norm(directions, 0),
                    rng.uniform({wave_count}, 0, 2 * std::numbers::pi)},
                   {sign(rng.normal({wave_count, problem.outputs})) / 2, Tensor{}}};
}

// Every column of every term, and its derivative by one entry of one member of the probe.
std::vector<Scaling::Column> Scaling::slopes(PinnNetwork probe, Frozen PinnNetwork::* member,
                                             Index entry) const {
  std::vector<Column> columns;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    Tape tape;
    const Tensor watched = probe.*member = tape.watch(probe.*member);
    const Tensor value = residual_at(problem_, terms_[i].residual, probe, points_[i]);
    const Tensor slope =
        tape.push_forward({watched}, {with_entry(zeros_like(watched), entry, 1)}, {value})[0];
    for (Index j = 0; j < value.shape(1); ++j) {
      columns.push_back({terms_[i].kind, select(value, 1, j), select(slope, 1, j)});
    }
  }
  return columns;
}

// The constant that best meets the conditions and the data. Each counts by how much more it
// responds to a constant than to waves, so one on a slope does not count at all.
double Scaling::offset_of(const PinnNetwork& probe, Index output) const {
  const std::vector<Column> to_constant = slopes(probe, &PinnNetwork::offset, output);
  const std::vector<Column> to_waves = slopes(probe, &PinnNetwork::scale, output);
  double pull = 0;
  double stiffness = 0;
  for (std::size_t i = 0; i < to_constant.size(); ++i) {
    const auto& [kind, value, slope] = to_constant[i];
    const double response = std::hypot(size_of(slope), size_of(to_waves[i].slope));
    if (kind == TermKind::equation || !is_usable(response)) continue;
    pull -= mean((value / response) * (slope / response)).item();
    stiffness += std::pow(size_of(slope) / response, 2);
  }
  return stiffness > 0 ? pull / stiffness : 0;
}

// How large waves must be to cancel what is left in the conditions, or else in the equations. It is
// 0 if nothing is left.
double Scaling::scale_of(const PinnNetwork& probe, Index output) const {
  double by_conditions = 0;
  std::vector<double> by_equations;
  for (const auto& [kind, value, slope] : slopes(probe, &PinnNetwork::scale, output)) {
    const double needed = size_of(value) / size_of(slope);
    if (!is_usable(needed)) continue;
    if (kind == TermKind::equation) {
      by_equations.push_back(needed);
    } else {
      by_conditions = std::max(by_conditions, needed);
    }
  }
  if (by_equations.empty() || std::ranges::min(by_equations) < forcing_margin * by_conditions) {
    return by_conditions;
  }
  return exp(mean(log(tensor(by_equations)))).item();
}

// The size of its guess or, for a guess of 0, the value at which it matters as much as the rest.
double Scaling::unit_of(PinnNetwork probe, Index unknown) const {
  if (problem_.unknowns[unknown] != 0) return std::abs(problem_.unknowns[unknown]);
  probe.unknowns = ones_like(probe.unknowns);  // so that `unknown_scale` is the change
  probe.unknown_scale = zeros_like(probe.unknowns);
  for (const Column& column : slopes(probe, &PinnNetwork::unknown_scale, unknown)) {
    const double needed = size_of(column.value) / size_of(column.slope);
    if (is_usable(needed)) return needed;
  }
  return 1;
}

void Scaling::choose_units(PinnNetwork& network) const {
  const Index outputs = problem_.outputs;
  const Index unknowns = std::ssize(problem_.unknowns);
  PinnNetwork probe{.mlp = waves_, .offset = zeros({outputs}), .scale = zeros({outputs})};
  if (unknowns > 0) probe.unknown_scale = probe.unknowns = zeros({unknowns});
  for (Index k = 0; k < outputs; ++k)
    probe.offset = with_entry(probe.offset, k, offset_of(probe, k));

  // In a system, one field may be driven only by another, so there is a second round.
  for (Index turn = 0; turn < (outputs > 1 ? 2 * outputs : 1); ++turn) {
    const Index k = turn % outputs;
    probe.scale = with_entry(probe.scale, k, 0);
    probe.scale = with_entry(probe.scale, k, scale_of(probe, k));
  }
  // A variation within rounding of the offset is no variation.
  const Tensor level = abs(probe.offset);
  probe.scale = where(probe.scale > 1e-10 * level, probe.scale, where(level > 0, level, 1));

  network.offset = probe.offset;
  network.scale = probe.scale;
  if (unknowns == 0) return;
  std::vector<double> units;
  for (Index k = 0; k < unknowns; ++k) units.push_back(unit_of(probe, k));
  network.unknowns = probe.unknowns;
  network.unknown_scale = tensor(units);
}

Tensors Scaling::sizes(const PinnNetwork& network) const {
  PinnNetwork probe = network;
  probe.mlp = waves_;
  probe.frequencies = {};
  Tensors sizes;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const auto with_waves = [&](double height) {
      probe.scale = height * network.scale;
      return residual_at(problem_, terms_[i].residual, probe, points_[i]);
    };
    // Low waves stand in where high ones meet a square root or a logarithm.
    const Tensor flat = with_waves(0);
    Tensor size = scalar(1);
    for (const double height : {1e-3, 0.5}) {
      const Tensor change = root_mean_square(with_waves(height) - flat) / height;
      size = where(is_finite(change) & (change > 0), change, size);
    }
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace reel::nn
