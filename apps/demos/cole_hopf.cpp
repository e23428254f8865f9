// The Cole-Hopf transform turns Burgers' equation into the heat equation. Its solution gives u as
// a weighted mean of the initial values at y = x - sqrt(4 nu t) z:
//   u = <-sin(pi y)>,   with weights exp(-z^2 - cos(pi y) / (2 pi nu)).
// The weights are smooth and vanish at both ends, so the trapezoid rule converges geometrically.
#include <cmath>
#include <numbers>
#include <reel/apps/demos/cole_hopf.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {

Tensor cole_hopf(const Tensor& x, const Tensor& t, double viscosity) {
  using std::numbers::pi;
  const double depth = 1 / (2 * pi * viscosity);
  const double reach = std::sqrt(2 * depth + 40);  // beyond it, weights are below e^-40 of the peak
  Tensors rows;
  for (const double time : t.to_vector()) {
    const double step = 0.4 / std::sqrt(1 + pi * time);  // the narrowest peak's width, roughly
    const Tensor z = linspace(-reach, reach, std::lround(2 * reach / step));
    const Tensor y = unsqueeze(x, 1) - std::sqrt(4 * viscosity * time) * z;
    rows.push_back(sum(-sin(pi * y) * softmax(-z * z - depth * cos(pi * y), 1), 1));
  }
  return stack(rows);
}

}  // namespace reel::app
