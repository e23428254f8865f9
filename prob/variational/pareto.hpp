// Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024). The largest
// ratios p(x) / q(x) among draws from q follow a generalised Pareto distribution, whose shape k
// says how much of p the draws miss: the ratios have moments only below order 1 / k.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::prob {

struct ImportanceWeights {
  Tensor weights;       // they sum to 1; the largest are replaced by the fitted tail's quantiles
  double pareto_k = 0;  // good below 0.5, unusable above 0.7; 0 if the largest ratios are equal
  double effective_draws = 0;  // 1 / sum weights^2
};

// For a vector of at least 25 log ratios, known up to a constant. A NaN counts as a ratio of 0.
ImportanceWeights pareto_smooth(const Tensor& log_ratios);

}  // namespace reel::prob
