// The searches behind implicit.hpp. They see a matrix only through its products with vectors, and
// run inside kernels, off the tape.
#pragma once

#include <reel/linalg/implicit.hpp>

namespace reel::linalg {

using Map = std::function<Tensor(const Tensor&)>;
using Linearised = std::function<Tensor(const Tensor& x, const Tensor& direction)>;

// Solves A x = b. A symmetric A may be singular, and then x is the shortest least-squares solution.
Tensor solve_by_products(const Map& times, const Tensor& b, bool symmetric);

Tensor newton_root(const Map& residual, const Linearised& jacobian, Tensor x,
                   NewtonOptions options);
Tensor newton_minimum(const Map& energy, const Map& gradient, const Linearised& hessian, Tensor x,
                      NewtonOptions options);

}  // namespace reel::linalg
