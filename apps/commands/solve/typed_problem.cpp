#include <fmt/format.h>

#include <algorithm>
#include <reel/apps/commands/solve/typed_problem.hpp>
#include <reel/apps/formula/evaluate.hpp>
#include <reel/apps/table/nearest_name.hpp>
#include <reel/engine/derivative.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <set>

namespace reel::app {
namespace {

constexpr std::size_t highest_order = 4;
constexpr std::size_t longest_suffix = 40;

int position_of(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

}  // namespace

TypedProblem::TypedProblem(ProblemFile file) : file_(std::move(file)) {
  for (const TypedLine& equation : file_.equations) {
    find_fields(equation.left);
    find_fields(equation.right);
  }
  if (fields_.empty()) {
    fail(file_.path, "no equation has a derivative by a coordinate of the [domain], such as u_{}.",
         file_.coordinates[0]);
  }
  if (file_.equations.size() < fields_.size() && file_.data.empty()) {
    fail(file_.path, "needs an equation for each of the fields {}, got {}.",
         fmt::to_string(fmt::join(fields_, ", ")), file_.equations.size());
  }
}

bool TypedProblem::is_declared(const std::string& name) const {
  return file_.constants.contains(name) || position_of(file_.coordinates, name) >= 0 ||
         position_of(file_.unknowns, name) >= 0;
}

// Cuts "xxt" into coordinates, the longest name first.
std::optional<std::vector<int>> TypedProblem::axes_in(std::string_view suffix) const {
  std::vector<int> axes;
  if (suffix.empty() || suffix.size() > longest_suffix) return std::nullopt;
  while (!suffix.empty()) {
    std::size_t length = suffix.size();
    while (length > 0 && position_of(file_.coordinates, suffix.substr(0, length)) < 0) --length;
    if (length == 0) return std::nullopt;
    axes.push_back(position_of(file_.coordinates, suffix.substr(0, length)));
    suffix.remove_prefix(length);
  }
  return axes;
}

std::optional<TypedProblem::Derivative> TypedProblem::derivative_in(const Formula& name) const {
  const std::size_t cut = name.name.rfind('_');
  if (name.kind != Formula::Kind::name || cut == std::string::npos || cut == 0 ||
      is_declared(name.name)) {
    return std::nullopt;
  }
  const std::string field = name.name.substr(0, cut);
  const std::string suffix = name.name.substr(cut + 1);
  const std::optional<std::vector<int>> axes = axes_in(suffix);
  if (!axes) {
    if (position_of(fields_, field) < 0 || position_of(fields_, name.name) >= 0)
      return std::nullopt;
    if (suffix == "n") return Derivative{field, {normal}};
    name.span.refuse(fmt::format("'{}' is not made of the [domain]'s coordinates, {}.", suffix,
                                 fmt::join(file_.coordinates, ", ")));
  }
  if (is_declared(field))
    name.span.refuse(fmt::format("'{}' is not a field, so it has no derivative.", field));
  if (axes->size() > highest_order) name.span.refuse("derivatives go up to the fourth.");
  return Derivative{field, *axes};
}

void TypedProblem::find_fields(const Formula& formula) {
  formula.walk([&](const Formula& part) {
    const std::optional<Derivative> found = derivative_in(part);
    if (found && position_of(fields_, found->field) < 0) fields_.push_back(found->field);
  });
}

int TypedProblem::axis_of(const Formula& name) const {
  const int axis = position_of(file_.coordinates, name.name);
  if (axis >= 0) return axis;
  name.span.refuse(fmt::format("'{}' is not in the [domain].{}", name.name,
                               did_you_mean(name.name, file_.coordinates)));
}

Tensor TypedProblem::residual(const TypedLine& line, const Tensor& u, const Tensors& x) const {
  Scope scope{.values = file_.constants,
              .advice = "Give it one under [constants], or a guess under [unknown]."};
  const Tensors values = split(u, 1, u.shape(1));
  for (std::size_t i = 0; i < fields_.size(); ++i) scope.values[fields_[i]] = values[i];
  auto input = x.begin();
  for (const std::string& name : file_.coordinates) scope.values[name] = *input++;
  for (const std::string& name : file_.unknowns) scope.values[name] = *input++;

  const auto outward = [&](const Formula& name) {
    if (line.on_boundary && file_.region) {
      return nn::normal_derivative(u, x,
                                   [&](const Tensors& at) { return level(*file_.region, at); });
    }
    if (line.at.size() == 1) {
      const int axis = axis_of(line.at[0].first);
      const double value = file_.number(line.at[0].second);
      if (value == file_.domain[axis].low) return -derivative(u, x[axis]);
      if (value == file_.domain[axis].high) return derivative(u, x[axis]);
    }
    name.span.refuse("a normal derivative belongs in a condition on the boundary.");
  };
  // Derivatives are taken of all fields at once, since that costs no more than of one.
  std::map<std::vector<int>, Tensor> known{{{}, u}};
  scope.resolve = [&](const Formula& name) -> Tensor {
    if (name.kind == Formula::Kind::call && (name.name == "sum" || name.name == "mean")) {
      name.span.refuse("an equation holds at each point alone, so it cannot sum over points.");
    }
    std::optional<Derivative> wanted = derivative_in(name);
    const int field = wanted ? position_of(fields_, wanted->field) : -1;
    if (field < 0) return {};
    std::ranges::sort(wanted->axes);
    std::vector<int> path;
    for (const int axis : wanted->axes) {
      const Tensor lower = known[path];
      path.push_back(axis);
      if (!known.contains(path))
        known[path] = axis == normal ? outward(name) : derivative(lower, x[axis]);
    }
    return slice(known[path], 1, field, field + 1);
  };
  return broadcast_to(evaluate(line.left, scope) - evaluate(line.right, scope), values[0].shape());
}

// Negative inside. Near a smooth piece of the edge it is that piece's own function.
Tensor TypedProblem::level(const Formula& region, const Tensors& x) const {
  const std::string symbol = region.kind == Formula::Kind::operation ? region.name : "";
  if (symbol == "&") return maximum(level(region.operands[0], x), level(region.operands[1], x));
  if (symbol == "|") return minimum(level(region.operands[0], x), level(region.operands[1], x));
  if (!symbol.starts_with('<') && !symbol.starts_with('>')) {
    region.span.refuse(
        "a region is made of inequalities, such as x^2 + y^2 < 1, joined by & or |.");
  }
  Scope scope{.values = file_.constants};
  for (std::size_t i = 0; i < file_.coordinates.size(); ++i)
    scope.values[file_.coordinates[i]] = x[i];
  const Tensor excess = evaluate(region.operands[0], scope) - evaluate(region.operands[1], scope);
  return symbol.starts_with('<') ? excess : -excess;
}

void TypedProblem::make_periodic(nn::PinnProblem& problem) const {
  std::map<int, std::set<std::string>> periodic;
  for (const TypedLine& line : file_.conditions) {
    for (const Formula& field : line.periodic_fields) {
      if (position_of(fields_, field.name) < 0) {
        field.span.refuse(
            fmt::format("'{}' is not a field.{}", field.name, did_you_mean(field.name, fields_)));
      }
      for (const Formula& coordinate : line.periodic_in)
        periodic[axis_of(coordinate)].insert(field.name);
    }
  }
  for (const auto& [axis, fields] : periodic) {
    if (fields.size() < fields_.size()) {
      fail(file_.path, "either all of the fields {} are periodic in {}, or none.",
           fmt::to_string(fmt::join(fields_, ", ")), file_.coordinates[axis]);
    }
    problem.domain[axis].periodic = true;
  }
}

void TypedProblem::add_condition(const TypedLine& line, nn::PinnProblem& problem) const {
  nn::Condition condition{
      .on_edge = line.on_boundary && file_.region,
      .residual = [this, line](const Tensor& u, const Tensors& x) { return residual(line, u, x); },
      .name = line.text};
  for (const auto& [name, formula] : line.at) {
    const int axis = axis_of(name);
    const nn::Interval& side = file_.domain[axis];
    const double value = file_.number(formula);
    const double rounding = 1e-12 * (side.high - side.low);
    if (value < side.low - rounding || value > side.high + rounding) {
      formula.span.refuse(
          fmt::format("this lies outside the domain, [{}, {}].", side.low, side.high));
    }
    if (std::ranges::count(condition.fixed, axis, &nn::Condition::Coordinate::axis) > 0) {
      name.span.refuse("a condition is at one value of each coordinate. Write one for each.");
    }
    condition.fixed.push_back({axis, std::clamp(value, side.low, side.high)});
  }
  if (!line.on_boundary || file_.region) return problem.conditions.push_back(condition);

  // The boundary of a box is every side that no other condition speaks of, and t has none.
  if (!line.at.empty())
    line.at[0].first.span.refuse("without a region, write 'at' or 'on boundary', not both.");
  const std::size_t before = problem.conditions.size();
  for (int axis = 0; axis < std::ssize(file_.domain); ++axis) {
    const std::string& coordinate = file_.coordinates[axis];
    if (coordinate == "t" || coordinate == "time" || problem.domain[axis].periodic) continue;
    for (const double end : {file_.domain[axis].low, file_.domain[axis].high}) {
      const auto is_there = [&](const TypedLine& other) {
        return other.at.size() == 1 && axis_of(other.at[0].first) == axis &&
               file_.number(other.at[0].second) == end;
      };
      if (std::ranges::any_of(file_.conditions, is_there)) continue;
      TypedLine side{fmt::format("{}, {} = {:g}", line.text, coordinate, end), line.left,
                     line.right};
      side.at.emplace_back(Formula{.kind = Formula::Kind::name, .name = coordinate},
                           Formula{.number = end});
      add_condition(side, problem);
    }
  }
  if (problem.conditions.size() == before)
    line.left.span.refuse("no side of the domain is left for this condition.");
}

nn::PinnProblem TypedProblem::problem() const {
  nn::PinnProblem problem{
      .domain = file_.domain, .outputs = std::ssize(fields_), .unknowns = file_.guesses};
  problem.residual = [this](const Tensor& u, const Tensors& x) {
    Tensors columns;
    for (const TypedLine& equation : file_.equations) columns.push_back(residual(equation, u, x));
    return concat(columns, 1);
  };
  if (file_.region) problem.region = [this](const Tensors& x) { return level(*file_.region, x); };
  make_periodic(problem);
  for (const TypedLine& line : file_.conditions) {
    if (line.periodic_in.empty()) add_condition(line, problem);
  }
  return problem;
}

std::vector<std::string> TypedProblem::short_of_conditions(const nn::PinnProblem& problem) const {
  std::vector<std::string> names;
  for (int axis = 0; axis < std::ssize(problem.domain); ++axis) {
    std::map<std::string, Index> orders;
    const auto note = [&](const Formula& part) {
      const std::optional<Derivative> found = derivative_in(part);
      if (!found) return;
      Index& order = orders[found->field];
      order = std::max<Index>(order, std::ranges::count(found->axes, axis));
    };
    for (const TypedLine& equation : file_.equations) {
      equation.left.walk(note);
      equation.right.walk(note);
    }
    Index missing = 0;
    for (const auto& [field, order] : orders) missing += order;
    for (const nn::Condition& condition : problem.conditions) {
      const Index fixed =
          std::ranges::count(condition.fixed, axis, &nn::Condition::Coordinate::axis);
      missing -= condition.on_edge ? 2 : fixed;
    }
    if (missing > 0 && !problem.domain[axis].periodic) names.push_back(file_.coordinates[axis]);
  }
  return names;
}

}  // namespace reel::app
