// A Runge-Kutta method is a table of numbers. One step of length h from (t, y) is
//
//   k_i = f(t + c_i h, y + h sum_j a_ij k_j),      y_next = y + h sum_i b_i k_i.
//
// See Hairer, Norsett and Wanner, Solving Ordinary Differential Equations, volumes I and II.
#pragma once

#include <vector>

namespace reel::nn {

struct Tableau {
  using Row = std::vector<double>;

  int order = 1;       // halving h divides the error at a fixed time by 2^order
  std::vector<Row> a;  // row i has i entries
  Row b;
  Row c;

  // For adaptive steps: b, less the weights of a method of one order lower on the same stages.
  Row error;

  // For dense output: y(t + s h) = y + h sum_i k_i (dense_i0 s + dense_i1 s^2 + ...).
  std::vector<Row> dense;

  // A Rosenbrock method is implicit, with the equation of each stage linearised by J = df/dy:
  //   (I / gamma - h J) k_i = f(...) + sum_j coupling_ij k_j + drift_i h df/dt.
  double gamma = 0;
  std::vector<Row> coupling;
  Row drift;

  bool is_implicit() const { return gamma != 0; }
};

const Tableau& euler();           // order 1
const Tableau& rk4();             // the classical method, of order 4
const Tableau& dormand_prince();  // an adaptive 5(4) pair, with dense output of order 4
const Tableau& rodas();           // an adaptive, L-stable 4(3) pair for stiff systems

void check_tableau(const Tableau& method);  // throws if its sizes disagree

}  // namespace reel::nn
