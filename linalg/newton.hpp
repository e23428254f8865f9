// The searches behind implicit.hpp.
#pragma once

#include <reel/linalg/implicit.hpp>
#include <reel/linalg/iterative.hpp>

namespace reel::linalg {

using Linearisation = std::function<Operator(const Tensor& x)>;

Tensor newton_root(const Map& residual, const Linearisation& jacobian, Tensor x,
                   NewtonOptions options);
Tensor newton_minimum(const Map& energy, const Map& gradient, const Linearisation& hessian,
                      Tensor x, NewtonOptions options);

}  // namespace reel::linalg
