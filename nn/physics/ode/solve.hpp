// An adaptive solve of y' = f(t, y, parameters) as one op, so that it can stand inside `compile`,
// `minimize` and `nuts` however many steps it takes.
//
//   Tensor decay(const Tensor& t, const Tensor& y, const Tensor& rate) { return -rate * y; }
//   Tensor y = solve_ode(decay, y0, linspace(0, 1, 11), rate).states;
//
// f is recorded once, as by `compile`: every tensor that it uses is in `parameters`, which may be
// any tree, such as a network. Derivatives reach y0, the times and the parameters, and they nest.
#pragma once

#include <functional>
#include <reel/engine/tree.hpp>
#include <reel/nn/physics/ode/options.hpp>

namespace reel::nn {

struct OdeSolution {
  Tensor states;    // [times, ...]: y at each time, starting with y0
  Tensor steps;     // int64: how many were accepted,
  Tensor rejected;  // and how many had to be tried again, shorter
};

using ParametricField =
    std::function<Tensor(const Tensor& t, const Tensor& y, const Tensors& parameters)>;

OdeSolution solve_ode_on_leaves(const ParametricField& f, const Tensor& y0, const Tensor& times,
                                const Tensors& parameters, const OdeOptions& options);

// `times` starts at the time of y0, and rises or falls from there. A solve that cannot go on throws
// a NumericalError with the time and the reason, which samplers and line searches reject.
template <class Field, class Tree>
  requires std::is_invocable_v<Field, Tensor, Tensor, Tree>
OdeSolution solve_ode(const Field& f, const Tensor& y0, const Tensor& times, const Tree& parameters,
                      const OdeOptions& options = {}) {
  Tensors leaves;
  for_each_leaf(parameters, [&](const Tensor& leaf) { leaves.push_back(leaf); });
  const auto on_leaves = [&](const Tensor& t, const Tensor& y, const Tensors& values) {
    Tree tree = parameters;
    auto value = values.begin();
    for_each_leaf(tree, [&](Tensor& leaf) { leaf = *value++; });
    return f(t, y, tree);
  };
  return solve_ode_on_leaves(on_leaves, y0, times, leaves, options);
}

// For an f(t, y) with no parameters.
template <class Field>
  requires std::is_invocable_v<Field, Tensor, Tensor>
OdeSolution solve_ode(const Field& f, const Tensor& y0, const Tensor& times,
                      const OdeOptions& options = {}) {
  const auto plain = [&](const Tensor& t, const Tensor& y, const Tensors&) { return f(t, y); };
  return solve_ode_on_leaves(plain, y0, times, {}, options);
}

}  // namespace reel::nn
