// A formula at one point, with its tape and its sweep written out.
#pragma once

#include <reel/apps/formula/formula.hpp>
#include <reel/apps/report/value.hpp>
#include <reel/engine/explain/diagram.hpp>
#include <reel/engine/explain/sweep_trace.hpp>

namespace reel::app {

struct Problem {
  Formula formula;
  Strings names;
  Tensors point;  // a scalar for each name

  Tensor operator()(const Tensors& inputs) const;
};

// `point` is as in "x=1, y=pi/2". The formula may start with "f =" or "f(x, y) =".
Problem read_problem(const std::string& formula, const std::string& point);

struct WorkedExample {
  struct Line {
    std::string label;      // "%1"
    std::string operation;  // "%1 = sin(%0)"
    std::string meaning;    // the part of the formula that it is, if any
    Tensor value;
  };

  std::vector<Line> tape;
  Diagram diagram;
  Index result = -1;  // its line; -1 if it is a constant
  SweepTrace sweep;
  double value = 0;
  std::vector<double> gradient;
  std::vector<std::vector<double>> hessian;
  double rounding = 0;  // a first-order bound on the rounding error in the value
};

WorkedExample work_out(const Problem& problem);

}  // namespace reel::app
