#include <algorithm>
#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/anomaly.hpp>

namespace reel::prob {

Tensor tail_probability(const Tensor& scores, const Tensor& ordinary) {
  const std::vector<double> sorted = sort(flatten(ordinary)).to_vector();
  std::vector<double> values = scores.to_vector();
  for (double& value : values) {
    if (std::isnan(value)) continue;
    const auto as_high = sorted.end() - std::ranges::lower_bound(sorted, value);
    value = static_cast<double>(1 + as_high) / static_cast<double>(1 + sorted.size());
  }
  return tensor(values, scores.shape());
}

}  // namespace reel::prob
