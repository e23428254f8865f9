#pragma once

#include <reel/apps/report/report.hpp>
#include <reel/prob/sensitivity/sobol.hpp>

namespace reel::app {

// The positions of the 15 largest effects, or of all if there are fewer: as many as a plot can
// name.
Tensor leading(const Tensor& effects);

Strings names_at(const Strings& names, const Tensor& positions);

// First-order and total indices of the inputs at `positions` as bars, with their intervals.
Plot& plot_indices(Report& report, const std::string& title, const Strings& names,
                   const prob::SobolIndices& indices, const Tensor& positions);

}  // namespace reel::app
