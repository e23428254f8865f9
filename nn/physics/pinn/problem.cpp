#include <algorithm>
#include <cmath>
#include <reel/engine/derivative.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/nn/physics/pinn/problem.hpp>

namespace reel::nn {
namespace {

void check_condition(const PinnProblem& problem, const Condition& condition) {
  if (!condition.residual || !(condition.weight > 0)) {
    fail("PINN", "a condition needs a residual and a positive weight.");
  }
  if (condition.on_edge && !problem.region) {
    fail("PINN", "a condition on the edge needs a `region`. For a side of the box, use `at`.");
  }
  for (const auto& [axis, value] : condition.fixed) {
    if (axis < 0 || axis >= std::ssize(problem.domain)) {
      fail("PINN", "a condition needs an axis below {}, got {}.", problem.domain.size(), axis);
    }
    const Interval& side = problem.domain[axis];
    if (std::isnan(value) || value < side.low || value > side.high) {
      fail("PINN", "a condition at {} lies outside the domain, [{}, {}].", value, side.low,
           side.high);
    }
  }
}

void check_data(const PinnProblem& problem, const Measurements& data) {
  const Shape expected{data.values.size(), std::ssize(problem.domain)};
  if (data.points.shape() != expected || expected[0] == 0) {
    fail("PINN", "data needs one point for each value, so points of shape {}, got {}.", expected,
         data.points.shape());
  }
  if (data.output < 0 || data.output >= problem.outputs || !(data.weight > 0)) {
    fail("PINN", "data needs an output below {} and a positive weight.", problem.outputs);
  }
  if (!std::isfinite((sum(data.points) + sum(data.values)).item())) {
    fail("PINN", "needs data that is finite.");
  }
}

// Whether the region changes along an axis, which makes its edge a boundary in that direction.
bool region_varies(const PinnProblem& problem, int axis) {
  if (!problem.region) return false;
  Rng rng;
  Tensors x;
  for (const Interval& side : problem.domain)
    x.push_back(rng.uniform({1000, 1}, side.low, side.high));
  const Tensor before = problem.region(x);
  x[axis] = flip(x[axis]);
  return any(problem.region(x) != before).item() != 0;
}

}  // namespace

Region ball(const std::vector<double>& centre, double radius) {
  return [=](const Tensors& x) {
    Tensor level = scalar(-radius * radius);
    for (std::size_t i = 0; i < centre.size(); ++i) level += square(x.at(i) - centre[i]);
    return level;
  };
}

// The normal is the gradient of the region's function, scaled to length 1.
Tensor normal_derivative(const Tensor& u, const Tensors& x, const Region& region) {
  const Tensor level = region(x);
  if (!is_floating(level.dtype())) {
    fail("normal_derivative", "needs a region given by a smooth function, not by an indicator.");
  }
  Tensor along = scalar(0);
  Tensor length = scalar(0);
  for (const Tensor& coordinate : x) {
    const Tensor slope = derivative(level, coordinate);
    along += slope * derivative(u, coordinate);
    length += square(slope);
  }
  return along / sqrt(length);
}

Condition at(int axis, double value, FieldFunction residual) {
  return {.fixed = {{axis, value}}, .residual = std::move(residual)};
}

Condition on_edge(FieldFunction residual) {
  return {.on_edge = true, .residual = std::move(residual)};
}

void check_problem(const PinnProblem& problem) {
  if (!problem.residual || problem.domain.empty() || problem.outputs < 1) {
    fail("PINN", "needs a residual, a domain and at least one output.");
  }
  for (const Interval& side : problem.domain) {
    if (side.low >= side.high || !std::isfinite(side.high - side.low)) {
      fail("PINN", "needs finite intervals with low < high, got [{}, {}].", side.low, side.high);
    }
  }
  if (problem.time && (*problem.time < 0 || *problem.time >= std::ssize(problem.domain))) {
    fail("PINN", "needs a time axis below {}, got {}.", problem.domain.size(), *problem.time);
  }
  for (const Condition& condition : problem.conditions) check_condition(problem, condition);
  for (const Measurements& data : problem.data) check_data(problem, data);
}

std::optional<int> time_axis(const PinnProblem& problem) {
  if (problem.time || !problem.data.empty()) return problem.time;
  for (int axis = static_cast<int>(problem.domain.size()) - 1; axis >= 0; --axis) {
    bool starts = false;
    bool ends = problem.domain[axis].periodic;
    for (const Condition& condition : problem.conditions) {
      for (const auto& [fixed, value] : condition.fixed) {
        if (fixed != axis) continue;
        ends |= value != problem.domain[axis].low;
        starts |= condition.fixed.size() == 1 && !condition.on_edge;
      }
    }
    if (starts && !ends && !region_varies(problem, axis)) return axis;
  }
  return std::nullopt;
}

}  // namespace reel::nn
