#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::app {

// The exact solution of u_t + u u_x = viscosity u_xx from u = -sin(pi x), which is zero at x = -1
// and 1. For lists x and t >= 0, element [i, j] is u(x[j], t[i]).
Tensor cole_hopf(const Tensor& x, const Tensor& t, double viscosity);

}  // namespace reel::app
