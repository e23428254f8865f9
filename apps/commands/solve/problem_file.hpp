// A problem file as it was typed. typed_problem.hpp gives it its meaning.
#pragma once

#include <map>
#include <reel/apps/formula/parser.hpp>
#include <reel/nn/physics/pinn/problem.hpp>

namespace reel::app {

// "u_t = u_xx", "u = 0 at x = 1, y = 0", "u_n = 0 on boundary" or "u, v periodic in x".
struct TypedLine {
  std::string text;
  Formula left, right;
  std::vector<std::pair<Formula, Formula>> at;  // a coordinate and its value
  bool on_boundary = false;
  std::vector<Formula> periodic_fields, periodic_in;
};

struct ProblemFile {
  std::string path;
  std::vector<TypedLine> equations, conditions;
  std::optional<Formula> region;
  std::vector<std::string> coordinates;  // these and the unknowns are in the file's order
  std::vector<nn::Interval> domain;
  std::map<std::string, Tensor, std::less<>> constants;
  std::vector<std::string> unknowns;
  std::vector<double> guesses;
  std::string data;  // a path from the working folder, or empty

  double number(const Formula& formula) const;  // which may use the constants
};

ProblemFile read_problem_file(const std::string& path);

}  // namespace reel::app
