// How sharp a minimum is. Gradient descent is stable only where the rate is below 2 / sharpness.
#pragma once

#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/reductions.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>

namespace reel::nn {

// The eigenvalue of largest magnitude of the Hessian of loss(model), by power iteration. The
// Hessian is never formed.
template <class Loss, class Model>
double sharpness(const Loss& loss, const Model& model, Index iterations = 100) {
  const auto iterate = compile_closure([&](Tensor& direction) {
    const Tensor unit = direction / norm(direction);
    direction = flatten_parameters(hvp(loss, model, unflatten_parameters(unit, model)));
    return dot(unit, direction);
  });
  const Tensor weights = flatten_parameters(model);
  Tensor direction = Rng().normal(weights.shape(), weights.dtype());
  double value = iterate(direction).item();
  for (Index i = 1; i < iterations && value != 0; ++i) value = iterate(direction).item();
  return value;
}

}  // namespace reel::nn
