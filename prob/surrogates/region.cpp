#include <cmath>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>
#include <reel/prob/regression/subsets.hpp>
#include <reel/prob/surrogates/region.hpp>

namespace reel::prob {

TrainingRegion training_region(const Tensor& x) {
  const Tensor rows = cast(checked_inputs("training_region", x), DType::float64);
  TrainingRegion region{.scaling = range_scaling(rows)};
  const Tensor z = region.scaling(rows);
  region.limits = max(abs(z), 0) * (1 + 2.0 / std::max<Index>(rows.shape(0) - 1, 1));
  region.points = gather(z, slice(Rng().permutation(rows.shape(0)), 0, 0, 2000));
  const Tensor squares = squared_distances(region.points, region.points);
  const Tensor nearest = min(where(squares > 0, squares, HUGE_VAL), 1);  // a repeat is no neighbour
  region.reach = 1.5 * std::sqrt(max(where(is_finite(nearest), nearest, 0.0)).item());
  return region;
}

Tensor TrainingRegion::is_outside(const Tensor& x) const {
  Tensors flags;
  for (const Tensor& z : row_blocks(scaling(as_rows("is_outside", x, points.shape(1))), 256)) {
    const Tensor is_near = min(squared_distances(z, points), 1) <= reach * reach;
    flags.push_back(!(all(abs(z) <= limits, 1) & is_near));
  }
  return concat(flags);
}

}  // namespace reel::prob
