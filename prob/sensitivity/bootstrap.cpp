#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/bootstrap.hpp>

namespace reel::prob {

// A resample's means are its counts of each row times the rows, so many are one matrix product.
Tensor resampled_means(const Tensor& rows, Index resamples, Rng& rng) {
  if (resamples < 2) fail("bootstrap", "needs at least 2 resamples, got {}.", resamples);
  constexpr Index at_once = 16;
  const Index count = rows.shape(0);
  Tensors means;
  for (Index done = 0; done < resamples; done += at_once) {
    Tensors counts;
    for (Index i = done; i < std::min(done + at_once, resamples); ++i)
      counts.push_back(scatter_add(ones({count}), rng.integers({count}, count), count));
    means.push_back(matmul(stack(counts), rows) / count);
  }
  return concat(means);
}

Band central_band(const Tensor& samples, double confidence) {
  if (!(confidence > 0) || confidence >= 1)
    fail("central_band", "needs a confidence between 0 and 1, got {}.", confidence);
  const Tensor sorted = sort(samples, 0);
  const Index last = samples.shape(0) - 1;
  const auto quantile = [&](double probability) {
    const double position = probability * static_cast<double>(last);
    const auto below = static_cast<Index>(position);
    const Tensor low = select(sorted, 0, below);
    const Tensor high = select(sorted, 0, std::min(below + 1, last));
    return low + (position - static_cast<double>(below)) * (high - low);
  };
  return {quantile((1 - confidence) / 2), quantile((1 + confidence) / 2)};
}

}  // namespace reel::prob
