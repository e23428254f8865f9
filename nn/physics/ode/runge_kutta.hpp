// Fixed steps of y' = f(t, y), written with tensor ops. Every step lands on the tape, so f may
// capture anything, derivatives nest to any order, and `compile` optimises the whole solve. Memory
// grows with the steps: for long or adaptive solves, see solve.hpp.
//
//   const auto decay = [&](const Tensor& t, const Tensor& y) { return -rate * y; };
//   Tensor y1 = integrate(decay, y0, 0, 1, 50);
#pragma once

#include <functional>
#include <reel/engine/tensor.hpp>
#include <reel/nn/physics/ode/tableau.hpp>

namespace reel::nn {

// t is a scalar of y's dtype, and the result has y's shape.
using VectorField = std::function<Tensor(const Tensor& t, const Tensor& y)>;

// y(end), from y(start) = y0, in that many equal steps.
Tensor integrate(const VectorField& f, const Tensor& y0, double start, double end, Index steps,
                 const Tableau& method = rk4());

// The same, with y0 and the state after each step: [steps + 1, ...].
Tensor trajectory(const VectorField& f, const Tensor& y0, double start, double end, Index steps,
                  const Tableau& method = rk4());

// The parts of one step of length h. `slope` is f(t, y).
Tensors stages(const Tableau& method, const VectorField& f, const Tensor& t, const Tensor& h,
               const Tensor& y, const Tensor& slope);
Tensor advance(const Tensor& y, const Tensor& h, const Tableau::Row& weights, const Tensors& k);

// `slope`, once it is known to have y's shape, in y's dtype.
Tensor as_slope_of(const Tensor& y, const Tensor& slope);

}  // namespace reel::nn
