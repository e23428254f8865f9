// grad and its relatives. Each opens a Tape, watches the parameters of the first argument, calls
// the function and sweeps. Further arguments are passed on and not differentiated. They nest:
// grad(grad(f)) is a second derivative.
#pragma once

#include <reel/engine/ops/creation.hpp>
#include <reel/engine/tape.hpp>
#include <reel/engine/tree.hpp>

namespace reel {

template <class Tree>
Tree watch_parameters(Tape& tape, Tree tree) {
  update_parameters(tree, [&](const Tensor& leaf, std::size_t) { return tape.watch(leaf); });
  return tree;
}

// A derivative has the type of the tree that it belongs to, with zeros in the other leaves.
template <class Tree>
Tree as_derivative_of(Tree tree, const Tensors& derivatives) {
  for_each_leaf(tree, [](auto& leaf) {
    if (!is_parameter(leaf)) leaf = zeros_like(leaf);
  });
  return with_parameters(std::move(tree), derivatives);
}

template <class Value, class Derivative>
struct Differentiated {
  Value value;
  Derivative derivative;
};

// {f(x), df/dx} for an f whose result has one element.
template <class Function, class Tree, class... Rest>
Differentiated<Tensor, Tree> value_and_grad(Function&& f, const Tree& x, Rest&&... rest) {
  Tape tape;
  const Tree watched = watch_parameters(tape, x);
  const Tensor value = f(watched, std::forward<Rest>(rest)...);
  return {value, as_derivative_of(x, tape.gradient(value, parameters(watched), After::close))};
}

template <class Function, class Tree, class... Rest>
Tree grad(Function&& f, const Tree& x, Rest&&... rest) {
  return value_and_grad(f, x, std::forward<Rest>(rest)...).derivative;
}

// The function that gives the gradient of f.
template <class Function>
auto grad(Function f) {
  return [f](const auto& x, auto&&... rest) { return grad(f, x, rest...); };
}

// Reverse mode: {f(x), seed' J}, where J = df/dx and `seed` is shaped like f(x).
template <class Function, class Tree, class Result, class... Rest>
Differentiated<Result, Tree> vjp(Function&& f, const Tree& x, const Result& seed, Rest&&... rest) {
  Tape tape;
  const Tree watched = watch_parameters(tape, x);
  const Result value = f(watched, std::forward<Rest>(rest)...);
  return {value, as_derivative_of(x, tape.pull_back(parameters(value), parameters(seed),
                                                    parameters(watched), After::close))};
}

// Forward mode: {f(x), J tangent}, where `tangent` is shaped like x.
template <class Function, class Tree, class... Rest>
auto jvp(Function&& f, const Tree& x, const Tree& tangent, Rest&&... rest) {
  Tape tape;
  const Tree watched = watch_parameters(tape, x);
  auto value = f(watched, std::forward<Rest>(rest)...);
  const Tensors pushed =
      tape.push_forward(parameters(watched), parameters(tangent), parameters(value));
  return Differentiated<decltype(value), decltype(value)>{value, as_derivative_of(value, pushed)};
}

// The Hessian of f at x times `direction`, without forming the Hessian. It is symmetric, so this
// is the gradient's vector-Jacobian product.
template <class Function, class Tree, class... Rest>
Tree hvp(Function&& f, const Tree& x, const Tree& direction, Rest&&... rest) {
  return vjp([&](const Tree& at) { return grad(f, at, rest...); }, x, direction).derivative;
}

}  // namespace reel
