// Least squares finds the minimum nearest to its start, so without a start it needs many. Two kinds
// take turns: fresh ones, and the best so far with a few parameters drawn again, which finds one
// wave or peak after another. Parameters that act linearly are not drawn but solved for (variable
// projection; Golub and Pereyra, 1973).
#pragma once

#include <reel/apps/models/formula_model.hpp>

namespace reel::app {

struct Points {
  Tensor x, y, sigma;

  prob::Residuals residuals(const FormulaModel& formula) const;
};

struct Start {
  Tensor values;
  bool is_confirmed = true;  // or else only one start led there
};

// Searches for the parameters that are NaN in `given`.
Start search_start(const FormulaModel& formula, const Points& points, const Tensor& given,
                   std::uint64_t seed);

}  // namespace reel::app
