// The classical way to solve u_t = f(u, u_x, u_xx): differences in x turn it into one ODE for each
// grid point, and a Runge-Kutta method does the rest.
#pragma once

#include <functional>
#include <reel/engine/tensor.hpp>

namespace reel::app {

using Rate = std::function<Tensor(const Tensor& u, const Tensor& u_x, const Tensor& u_xx)>;

// For a periodic u on [-1, 1], from u = start(x) at t[0]. Element [i, j] of the result is u at t[i]
// and x = -1 + 2 j / cells, for j from 0 to `cells`. The grid is `refinement` times finer than
// that.
Tensor method_of_lines(const Rate& rate, const std::function<Tensor(const Tensor& x)>& start,
                       const Tensor& t, Index cells, Index refinement);

// u_t + speed u u_x = viscosity u_xx from u = -sin(pi x), in the same form.
Tensor burgers_by_lines(double speed, double viscosity, const Tensor& t, Index cells,
                        Index refinement);

}  // namespace reel::app
