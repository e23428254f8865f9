#include <algorithm>
#include <cmath>
#include <numbers>
#include <reel/apps/models/guesses.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/gp/search.hpp>

namespace reel::app {
namespace {

using enum Role::Kind;
using std::numbers::pi;

constexpr Index most_periods = 6;

std::optional<Index> position_of(const std::string& name, const Strings& names) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(found - names.begin());
}

void find_place(const Formula& sum, const FormulaModel& formula, std::vector<Role>& roles) {
  for (const int side : {0, 1}) {
    const auto parameter = position_of(sum.operands[side].name, formula.parameters);
    const auto variable = position_of(sum.operands[1 - side].name, formula.variables);
    if (parameter && variable) roles[*parameter] = {place, *variable, sum.name == "-" ? 1.0 : -1.0};
  }
}

// Doubling each parameter of an angle shows what it does to the angle's slope, in any units.
void find_waves(const Formula& angle, FormulaModel formula, std::vector<Role>& roles) {
  formula.equation = "0 = " + angle.span.text();
  const Index variables = std::ssize(formula.variables), parameters = std::ssize(roles);
  const auto at_corners = formula.curve(1 + pad(eye(variables), 0, 1, 0));
  const auto slopes = [&](const Tensor& at) {
    const Tensor angles = at_corners(at);
    return slice(angles, 0, 1, to_end) - select(angles, 0, 0);
  };
  const Tensor usual = slopes(ones({parameters}));
  for (const std::string& name : angle.names()) {
    const auto parameter = position_of(name, formula.parameters);
    if (!parameter) continue;
    const Tensor doubled = slopes(1 + cast(arange(parameters) == *parameter, DType::float64));
    const auto variable = static_cast<Index>(argmax(abs(doubled - usual)).item());
    const double factor = std::abs(usual.at({variable}));
    const double power = std::log2(std::abs(doubled.at({variable})) / factor);
    if (std::isfinite(power) && std::abs(power) > 0.1) {
      roles[*parameter] = {frequency, variable, factor, power};
    } else if (roles[*parameter].kind == other) {
      roles[*parameter] = {phase};
    }
  }
}

}  // namespace

std::vector<Role> roles_of(const FormulaModel& formula) {
  std::vector<Role> roles(formula.parameters.size());
  if (formula.variables.empty()) return roles;
  parse_statement(formula.equation).right.walk([&](const Formula& part) {
    const std::string& name = part.name;
    if ((name == "+" || name == "-") && part.operands.size() == 2) find_place(part, formula, roles);
    if ((name == "sin" || name == "cos" || name == "tan") && part.operands.size() == 1) {
      find_waves(part.operands[0], formula, roles);
    }
  });
  return roles;
}

Guesses::Guesses(std::vector<Role> roles, const Points& points, Rng rng)
    : roles_(std::move(roles)),
      x_(points.x.size() > 0 ? points.x : ones({1, 1})),
      y_(points.y),
      rng_(std::move(rng)),
      in_data_(clues_in(y_ - mean(y_))),
      in_residuals_(in_data_) {}

void Guesses::aim_at(const Tensor& residuals) { in_residuals_ = clues_in(residuals); }

Guesses::Clues Guesses::clues_in(const Tensor& values) const {
  Clues clues{slice(argsort(-abs(values)), 0, 0, 3 + values.size() / 20), Tensors(x_.shape(1))};
  for (const Role& role : roles_) {
    Tensor& periods = clues.periods[role.variable];
    if (role.kind != frequency || periods.defined()) continue;
    const Tensor all = tensor(prob::likely_periods(select(x_, 1, role.variable), values));
    periods = slice(all, 0, 0, most_periods);
  }
  return clues;
}

Tensor Guesses::any_of(const Tensor& values, Index count) {
  return gather(flatten(values), rng_.integers({count}, values.size()));
}

// A parameter is usually a pure number, a place, a width, a rate, a height or a slope.
Tensor Guesses::any_size(Index count) {
  const auto decades = [&](double low, double high) {
    return pow(10.0, rng_.uniform({count}, low, high));
  };
  const Tensor spans = max(x_, 0) - min(x_, 0);
  const Tensor width = any_of(where(spans > 0, spans, 1.0), count);
  const Tensor height = max(abs(y_));
  const Tensor kinds = stack({decades(-0.5, 0.5), any_of(x_, count), width * decades(-2.5, 0),
                              decades(-0.5, 2) / width, any_of(y_, count),
                              height * decades(-0.2, 0.2), height / width * decades(-1, 1)});
  const Tensor chosen = gather_along(kinds, rng_.integers({1, count}, kinds.shape(0)), 0);
  return squeeze(chosen, 0) * where(rng_.bernoulli({count}, 0.15), scalar(-1), 1.0);
}

Tensor Guesses::in_role(const Role& role, const Clues& clues, Index count) {
  if (role.kind == phase) return rng_.uniform({count}, -pi, pi);
  if (role.kind == place) {
    return role.factor * any_of(gather(select(x_, 1, role.variable), clues.rows), count);
  }
  return pow(2 * pi / any_of(clues.periods[role.variable], count) / role.factor, 1 / role.power);
}

Tensor Guesses::draw(Index count) {
  Tensors columns;
  for (const Role& role : roles_) {
    Tensor values = any_size(count);
    // A place may lie far from the data, as in 1/(x + p), and those near it would always win.
    const bool is_far = role.kind == place && rng_.uniform({}).item() < 0.25;
    if (role.kind != other && !is_far) {
      const Tensor choice = rng_.uniform({count});
      values = where(choice < 0.4, in_role(role, in_data_, count), values);
      values = where(choice > 0.6, in_role(role, in_residuals_, count), values);
    }
    columns.push_back(values);
  }
  return stack(columns, 1);
}

}  // namespace reel::app
