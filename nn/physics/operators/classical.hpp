// Random functions and classical solvers, which make an operator's training data. Periodic
// functions lie on an even grid over [0, 2 pi), so that the frequencies are whole numbers.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::nn {

// [count, points]: Gaussian, periodic, of mean zero. The cosine and the sine of frequency k each
// have the standard deviation sizes[k - 1].
Tensor random_periodic_functions(Rng& rng, Index count, Index points, const Tensor& sizes);

// [count, points]: a Gaussian process at the places x, with covariance exp(-d^2 / (2 length^2)).
Tensor random_smooth_functions(Rng& rng, Index count, const Tensor& x, double length);

// The integral from x[0] along the last axis, by the trapezoid rule.
Tensor antiderivative(const Tensor& u, const Tensor& x);

// u_t = diffusivity (u_xx + u_yy + ...) at that time, exactly, for periodic [batch, axes...].
Tensor solve_heat(const Tensor& initial, double diffusivity, double time);

// u_t + u u_x = viscosity u_xx at that time, for periodic [batch, points]. It is pseudo-spectral,
// and takes classical Runge-Kutta steps with the diffusion in an integrating factor.
Tensor solve_burgers(const Tensor& initial, double viscosity, double time, Index steps);

}  // namespace reel::nn
