// What a physics-informed network is asked to solve: equations, where they hold, and what is known.
#pragma once

#include <functional>
#include <optional>
#include <reel/engine/tensor.hpp>
#include <string>

namespace reel::nn {

struct Interval {
  double low = 0;
  double high = 1;
  bool periodic = false;  // built into the network, so it holds for every derivative
};

// A function of u [points, outputs] and x, with one row per point. x lists the coordinates and then
// the unknown coefficients, each [points, 1]. It may take derivative(u, x[i]).
using FieldFunction = std::function<Tensor(const Tensor& u, const Tensors& x)>;

// A function of the coordinates that is negative inside a region, or an indicator: true inside.
using Region = std::function<Tensor(const Tensors& x)>;

// An interval, disc or ball in the first coordinates.
Region ball(const std::vector<double>& centre, double radius);

// The slope of u along the outward normal. The region must be a smooth function, not an indicator.
Tensor normal_derivative(const Tensor& u, const Tensors& x, const Region& region);

// A penalty on a residual in some place. Dirichlet's is u - g, Neumann's derivative(u, x[i]) - g,
// and Robin's a sum of the two. An initial condition is one of them at the first time.
struct Condition {
  struct Coordinate {
    int axis = 0;
    double value = 0;
  };
  std::vector<Coordinate> fixed;
  bool on_edge = false;  // of the problem's region
  FieldFunction residual;
  double weight = 1;  // on top of the automatic one
  std::string name;
};

Condition at(int axis, double value, FieldFunction residual);
Condition on_edge(FieldFunction residual);

struct Measurements {
  Tensor points;  // [rows, coordinates]
  Tensor values;  // [rows]
  Index output = 0;
  double weight = 1;
  std::string name;
};

struct PinnProblem {
  std::vector<Interval> domain;
  Region region;  // if only a part of that box is meant
  Index outputs = 1;
  FieldFunction residual;  // one column for each equation
  // Hard conditions (Lagaris, Likas and Fotiadis, 1998): makes the network's output into a u that
  // meets them for any weights.
  FieldFunction trial;
  std::vector<Condition> conditions;
  std::vector<Measurements> data;
  std::vector<double> unknowns;            // first guesses for coefficients to be inferred
  std::vector<std::string> unknown_names;  // for messages; may be left out
  // The axis along which training marches. Without data, it defaults to one that has conditions at
  // its low end only, and along which the region does not change.
  std::optional<int> time;
};

void check_problem(const PinnProblem& problem);
std::optional<int> time_axis(const PinnProblem& problem);

}  // namespace reel::nn
