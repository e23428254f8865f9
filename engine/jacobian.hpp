// Whole matrices of derivatives, a row or a column per sweep.
#pragma once

#include <reel/engine/ops/views.hpp>
#include <reel/engine/transforms.hpp>

namespace reel {

// [outputs, inputs]: one row per element of `outputs`, one column per element of the watched
// `inputs`. It sweeps in whichever direction needs fewer sweeps.
Tensor jacobian_matrix(Tape& tape, const Tensors& outputs, const Tensors& inputs);

// df/dx, with the axes of f(x) followed by those of x. A tree other than a plain tensor counts as
// one axis, in the order of `flatten_parameters`.
template <class Function, class Tree, class... Rest>
Tensor jacobian(Function&& f, const Tree& x, Rest&&... rest) {
  Tape tape;
  const Tree watched = watch_parameters(tape, x);
  const auto value = f(watched, std::forward<Rest>(rest)...);
  const Tensor matrix = jacobian_matrix(tape, parameters(value), parameters(watched));
  Shape shape;
  const auto add_axes = [&]<class T>(const T& tree, Index elements) {
    if constexpr (std::is_same_v<T, Tensor>) {
      for (Index length : tree.shape()) shape.push_back(length);
    } else {
      shape.push_back(elements);
    }
  };
  add_axes(value, matrix.shape(0));
  add_axes(x, matrix.shape(1));
  return reshape(matrix, shape);
}

template <class Function, class Tree, class... Rest>
Tensor hessian(Function&& f, const Tree& x, Rest&&... rest) {
  return jacobian([&](const Tree& at) { return grad(f, at, rest...); }, x);
}

}  // namespace reel
