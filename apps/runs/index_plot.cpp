#include <cmath>
#include <reel/apps/runs/index_plot.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/screening.hpp>

namespace reel::app {

Tensor leading(const Tensor& effects) {
  const Tensor order = prob::ranking(effects);
  return slice(order, 0, 0, std::min<Index>(order.size(), 15));
}

Strings names_at(const Strings& names, const Tensor& positions) {
  Strings picked;
  for (const Index position : positions.to_vector<Index>()) picked.push_back(names[position]);
  return picked;
}

Plot& plot_indices(Report& report, const std::string& title, const Strings& names,
                   const prob::SobolIndices& indices, const Tensor& positions) {
  const auto both = [&](const Tensor& first, const Tensor& total) {
    return concat({gather(first, positions), gather(total, positions)});
  };
  const Tensor places = arange(positions.size()), x = concat({places - 0.2, places + 0.2});
  const Tensor low = both(indices.first_band.lower, indices.total_band.lower);
  const Tensor high = both(indices.first_band.upper, indices.total_band.upper);
  const Tensor gaps = full(x.shape(), NAN);
  return report.plot(title, "", "share of the variance")
      .bars(names_at(names, positions), gather(indices.first, positions), "alone (first order)")
      .bars(names_at(names, positions), gather(indices.total, positions),
            "with interactions (total)")
      .line(flatten(stack({x, x, gaps}, 1)), flatten(stack({low, high, gaps}, 1)), "95%")
      .colour(Plot::black);
}

}  // namespace reel::app
