// The likelihood has a narrow peak at each period that fits, so a search must start near one. These
// are the peaks of the power spectrum, once a slow trend is taken out.
#include <algorithm>
#include <numbers>
#include <reel/engine/ops.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/prob/gp/search.hpp>

namespace reel::prob {

std::vector<double> likely_periods(const Tensor& x, const Tensor& y) {
  constexpr Index most_cycles = 1000;
  constexpr Index steps_per_cycle = 4;
  const double range = (max(x) - min(x)).item();
  std::vector<double> places = sort(x).to_vector();
  const Index distinct = std::unique(places.begin(), places.end()) - places.begin();
  if (distinct < 8) return {range > 0 ? 2 * range : 1};

  const Tensor t = (x - min(x)) / range;
  const Tensor trend = stack({ones_like(t), t, square(t)}, 1);
  const Tensor rest = y - matmul(trend, linalg::least_squares(trend, y).solution);
  const auto power_at = compile([](const Tensor& cycles, const Tensor& at, const Tensor& values) {
    const Tensor angles = outer(2 * std::numbers::pi * cycles, at);
    return square(matmul(cos(angles), values)) + square(matmul(sin(angles), values));
  });
  // On an even grid, more than one cycle for every two points looks like fewer.
  const Index count = steps_per_cycle * std::min((distinct - 1) / 2, most_cycles);
  const Tensor cycles = (2 + arange(count)) / steps_per_cycle;
  const std::vector<double> power = power_at(cycles, t, rest).to_vector();

  std::vector<Index> peaks;
  for (auto at = power.begin(); at != power.end(); ++at) {
    const Index i = at - power.begin();
    const auto near = std::max_element(at - std::min(i, 2 * steps_per_cycle),
                                       at + std::min(count - i, 2 * steps_per_cycle));
    if (near == at) peaks.push_back(i);
  }
  std::ranges::stable_sort(peaks, std::greater{}, [&](Index i) { return power[i]; });
  std::vector<double> periods;
  for (const Index i : peaks) periods.push_back(range / cycles.at({i}));
  return periods;
}

}  // namespace reel::prob
