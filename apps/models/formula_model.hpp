// An equation such as "log(y) = a - b*x" as a model: which names are columns, and what it predicts.
#pragma once

#include <reel/apps/formula/parser.hpp>
#include <reel/apps/models/columns.hpp>
#include <reel/prob/regression/levenberg_marquardt.hpp>
#include <reel/prob/regression/prediction.hpp>

namespace reel::app {

struct FormulaModel {
  std::string equation;
  Strings outputs;     // the columns on the left, spelled as in the equation
  Strings variables;   // those on the right, which are the columns of x
  Strings parameters;  // all other names

  // Parts such as mean(x) keep the values that they had in the training rows.
  Strings summaries;
  std::vector<double> summary_values;

  prob::NonlinearReport report;

  void fix_summaries(const Table& table);
  Tensor observed(const Table& table) const;  // the left side, which must be finite

  // The right side at the rows of x, as a function of the parameters.
  std::function<Tensor(const Tensor&)> curve(const Tensor& x) const;
  prob::Prediction predict(const Tensor& x) const;
};

// Sorts the names. Those in `given` have starting values, and so are meant as parameters.
FormulaModel read_equation(const std::string& equation, const Table& table, const Strings& given);

}  // namespace reel::app
