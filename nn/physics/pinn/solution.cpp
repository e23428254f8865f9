#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/pinn.hpp>
#include <reel/nn/physics/pinn/terms.hpp>

namespace reel::nn {

Tensor PinnSolution::evaluate(const FieldFunction& function, const Tensor& at) const {
  if (at.rank() != 2 || at.shape(1) != std::ssize(problem.domain)) {
    fail("PINN", "needs points of shape [points, {}], got {}.", problem.domain.size(), at.shape());
  }
  return compile_closure([&](const PinnNetwork& weights, const Tensor& points) {
    return residual_at(problem, function, weights, points);
  })(network, cast(at, DType::float64));
}

Tensor PinnSolution::operator()(const Tensor& at) const {
  return evaluate([](const Tensor& u, const Tensors& /*x*/) { return u; }, at);
}

Tensor PinnSolution::residual(const Tensor& at) const { return evaluate(problem.residual, at); }

}  // namespace reel::nn
