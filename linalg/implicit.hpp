// Roots and minimisers that are differentiable in the parameters of their problem.
//
//   const auto cubic = [](const Tensor& x, const Tensor& p) { return x * x * x + x - p; };
//   Tensor x = find_root(cubic, scalar(0), p);     // dx/dp = 1 / (3 x^2 + 1)
//
// The search is one node on the tape, and its steps are never differentiated. If F(x, p) = 0 for
// every p, then F_x dx + F_p dp = 0, which gives dx by one linear solve: the implicit function
// theorem. Derivatives nest, and work under `compile`. No Jacobian is ever formed.
//
// The start and the parameters are trees. Every tensor that the function uses comes in through the
// parameters; make it Frozen or int64 if it is only data. A search that fails throws a
// NumericalError, because the derivative would be wrong anywhere but at a solution.
#pragma once

#include <functional>
#include <reel/engine/tree.hpp>

namespace reel::linalg {

struct NewtonOptions {
  // Stop when a step changes x by this fraction. 0 stands for 1e-10, or 1e-5 in float32.
  double tolerance = 0;
  Index max_iterations = 200;
};

using VectorFunction = std::function<Tensor(const Tensor& x, const Tensors& arguments)>;

// The core, for a vector x.
Tensor root_vector(const VectorFunction& residual, const Tensor& start, const Tensors& arguments,
                   NewtonOptions options);
Tensor minimum_vector(const VectorFunction& energy, const Tensor& start, const Tensors& arguments,
                      NewtonOptions options);

template <class Function, class Unknown, class Parameters>
Unknown solve_on_trees(decltype(root_vector) core, Function f, const Unknown& start,
                       const Parameters& given, NewtonOptions options) {
  static_assert(std::is_pointer_v<Function> || std::is_empty_v<Function>,
                "A capture would get no derivative. Pass it among the parameters.");
  using Both = std::pair<Unknown, Parameters>;
  const Both both{start, given};
  Tensors leaves;
  for_each_leaf(both, [&](const Tensor& leaf) { leaves.push_back(leaf); });
  const auto on_vector = [f, both](const Tensor& x, const Tensors& arguments) {
    Both at = both;
    auto argument = arguments.begin();
    for_each_leaf(at, [&](Tensor& leaf) { leaf = *argument++; });
    return flatten_parameters(f(unflatten_parameters(x, at.first), at.second));
  };
  return unflatten_parameters(core(on_vector, flatten_parameters(start), leaves, options), start);
}

// The x at which residual(x, parameters) = 0, by Newton's method with backtracking. The residual is
// a tree with as many numbers as x, and its Jacobian at the root must not be singular.
template <class Function, class Unknown, class Parameters>
Unknown find_root(Function residual, const Unknown& start, const Parameters& parameters,
                  NewtonOptions options = {}) {
  return solve_on_trees(root_vector, residual, start, parameters, options);
}

// A local minimiser of the scalar energy(x, parameters), by Newton's method with conjugate
// gradients. The start may be another optimiser's answer. Along directions in which the energy is
// flat, such as moving all atoms together, derivatives leave x where it is.
template <class Function, class Unknown, class Parameters>
Unknown find_minimum(Function energy, const Unknown& start, const Parameters& parameters,
                     NewtonOptions options = {}) {
  return solve_on_trees(minimum_vector, energy, start, parameters, options);
}

}  // namespace reel::linalg
