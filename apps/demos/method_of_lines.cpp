#include <numbers>
#include <reel/apps/demos/method_of_lines.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/ode/solve.hpp>

namespace reel::app {

Tensor method_of_lines(const Rate& rate, const std::function<Tensor(const Tensor& x)>& start,
                       const Tensor& t, Index cells, Index refinement) {
  const Index n = cells * refinement;
  const double h = 2 / static_cast<double>(n);
  const auto slope = [&](const Tensor& /*t*/, const Tensor& u) {  // differences of fourth order
    const Tensor wrapped = concat({slice(u, 0, n - 2, n), u, slice(u, 0, 0, 2)});
    const auto at = [&](Index shift) { return slice(wrapped, 0, 2 + shift, 2 + shift + n); };
    return rate(u, (8 * (at(1) - at(-1)) - (at(2) - at(-2))) * (1 / (12 * h)),
                (16 * (at(1) + at(-1)) - (at(2) + at(-2)) - 30 * u) * (1 / (12 * h * h)));
  };
  const Tensor x = arange(n, DType::float64) * h - 1;
  const Tensor u =
      nn::solve_ode(slope, start(x), t, nn::OdeOptions{.relative_tolerance = 1e-7}).states;
  return concat({slice(u, 1, 0, n, refinement), slice(u, 1, 0, 1)}, 1);
}

Tensor burgers_by_lines(double speed, double viscosity, const Tensor& t, Index cells,
                        Index refinement) {
  const auto rate = [&](const Tensor& u, const Tensor& u_x, const Tensor& u_xx) {
    return viscosity * u_xx - speed * u * u_x;
  };
  const auto start = [](const Tensor& x) { return -sin(std::numbers::pi * x); };
  return method_of_lines(rate, start, t, cells, refinement);
}

}  // namespace reel::app
