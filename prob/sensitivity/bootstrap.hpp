// Percentile bootstrap intervals for a smooth function of column means (Efron, 1979).
#pragma once

#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/prediction.hpp>

namespace reel::prob {

// [resamples, columns]: the means of rows drawn with replacement.
Tensor resampled_means(const Tensor& rows, Index resamples, Rng& rng);

// The central interval of each column.
Band central_band(const Tensor& samples, double confidence);

}  // namespace reel::prob
