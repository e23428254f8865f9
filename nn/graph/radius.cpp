#include <algorithm>
#include <array>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/nn/graph/radius.hpp>

namespace reel::nn {

Graph radius_graph(const Tensor& points, double radius) {
  if (points.rank() != 2 || points.shape(1) < 1 || points.shape(1) > 3 || !(radius > 0)) {
    fail("radius_graph", "needs points [count, 1 to 3] and a positive radius, got {} and {}.",
         points.shape(), radius);
  }
  const Index count = points.shape(0), axes = points.shape(1);
  const std::vector<double> x = points.to_vector();

  // The points' own axes come last, so that three cells in a line are one run of the sorted list.
  using Cell = std::array<Index, 3>;
  using Entry = std::pair<Cell, Index>;
  std::vector<Entry> sorted(count);
  for (Index point = 0; point < count; ++point) {
    sorted[point].second = point;
    for (Index axis = 0; axis < axes; ++axis) {
      const double place = std::floor(x[point * axes + axis] / radius);
      if (!(std::abs(place) < 1e15))
        fail<NumericalError>("radius_graph", "point {} is not finite, or too far out.", point);
      sorted[point].first[3 - axes + axis] = static_cast<Index>(place);
    }
  }
  std::ranges::sort(sorted);

  const auto are_near = [&](Index a, Index b) {
    double squared = 0;
    for (Index axis = 0; axis < axes; ++axis)
      squared += std::pow(x[a * axes + axis] - x[b * axes + axis], 2);
    return a != b && squared < radius * radius;
  };
  const Index first_reach = axes > 2 ? 1 : 0, second_reach = axes > 1 ? 1 : 0;
  std::vector<Index> senders, receivers;
  for (const auto& [home, point] : sorted) {
    for (Index i = home[0] - first_reach; i <= home[0] + first_reach; ++i) {
      for (Index j = home[1] - second_reach; j <= home[1] + second_reach; ++j) {
        auto other = std::ranges::lower_bound(sorted, Cell{i, j, home[2] - 1}, {}, &Entry::first);
        for (; other != sorted.end() && other->first <= Cell{i, j, home[2] + 1}; ++other) {
          if (!are_near(point, other->second)) continue;
          senders.push_back(other->second);
          receivers.push_back(point);
        }
      }
    }
  }
  return directed_graph(count, tensor(senders), tensor(receivers));
}

}  // namespace reel::nn
