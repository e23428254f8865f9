// Physics-informed networks (Raissi, Perdikaris and Karniadakis, 2019): a network is the solution,
// and the loss is the mean square of the equation's residual at points in the domain.
#pragma once

#include <functional>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/optim/minimize.hpp>

namespace reel::nn {

struct Interval {
  double low = 0;
  double high = 1;
};

// A function of u [points, outputs] and the coordinates, each [points, 1], with one row per point.
// It may take derivative(u, x[i]).
using FieldFunction = std::function<Tensor(const Tensor& u, const Tensors& x)>;

// A soft condition: a penalty on a residual where one coordinate has a given value.
struct Condition {
  int axis = 0;
  double at = 0;
  FieldFunction residual;
  double weight = 1;
};

struct PinnProblem {
  std::vector<Interval> domain;
  Index outputs = 1;
  FieldFunction residual;
  // Hard conditions: makes the network's output into a u that meets them for any weights.
  FieldFunction trial;
  std::vector<Condition> conditions;
};

struct PinnProgress {
  Index step = 0;  // of Adam, and then of the quasi-Newton method
  Index steps = 0;
  double loss = 0;
};

struct PinnOptions {
  std::vector<Index> hidden = {16, 16, 16, 16};
  Index points = 4000;
  Index condition_points = 200;  // for each condition
  Index adam_steps = 1000;
  double learning_rate = 5e-3;
  Index newton_steps = 10000;
  Method method = Method::broyden;
  Index resample_every = 100;  // steps; new points gather where the residual is large
  std::uint64_t seed = 0;
  std::function<bool(const PinnProgress&)> monitor;  // return false to stop
};

struct PinnSolution {
  PinnProblem problem;
  Mlp network;
  std::vector<double> losses;  // one per step
  Index gradients = 0;
  Stop stop = Stop::iteration_limit;
  std::string eager_reason;  // why the loss could not be compiled, if so
  Tensor points;             // the last that it trained on, [points, coordinates]
  double residual_rms = 0;   // on fresh uniform points

  // At points of shape [points, coordinates].
  Tensor operator()(const Tensor& at) const;
  Tensor residual(const Tensor& at) const;
};

PinnSolution solve_pinn(const PinnProblem& problem, const PinnOptions& options = {});

}  // namespace reel::nn
