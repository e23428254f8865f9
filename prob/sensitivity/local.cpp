#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/sensitivity/local.hpp>
#include <reel/prob/sensitivity/propagation.hpp>

namespace reel::prob {
namespace {

const Tensor& hessian_of(const LocalSensitivity& local) {
  if (!local.hessian.defined())
    fail("LocalSensitivity", "has no Hessian. Ask for it with {{.hessian = true}}.");
  return local.hessian;
}

// A function that reads its inputs as plain numbers is a black box, and its zeros are no answer.
std::optional<LocalSensitivity> by_autodiff(const Simulator& simulator, const Tensor& point,
                                            bool with_hessian) {
  Tape tape;
  const Index reads = Tensor::reads();
  const Tensor x = tape.watch(point), value = simulator(x);
  const bool has_read = Tensor::reads() != reads;
  if (!std::isfinite(value.item()))
    fail<NumericalError>("local_sensitivity", "the run at {} fails.", point);
  const Tensor gradient = tape.gradient(value, x);
  if (has_read && all(gradient == 0).item() != 0) return std::nullopt;
  return LocalSensitivity{point, value.item(), gradient,
                          with_hessian ? jacobian_matrix(tape, {gradient}, {x}) : Tensor{},
                          zeros_like(point)};
}

}  // namespace

Tensor LocalSensitivity::scaled() const { return point * gradient; }
Tensor LocalSensitivity::relative() const { return scaled() / value; }
Tensor LocalSensitivity::scaled_hessian() const { return outer(point, point) * hessian_of(*this); }

double LocalSensitivity::variance(const Tensor& covariance) const {
  return sum(square(matmul(gradient, covariance_root(covariance, point.size())))).item();
}

Tensor LocalSensitivity::weighted(const Tensor& covariance) const {
  const Tensor root = covariance_root(covariance, point.size());
  return norm(root, 1) * gradient / norm(matmul(gradient, root));
}

Tensor LocalSensitivity::shares(const Tensor& covariance) const {
  const double total = variance(covariance);
  return gradient * matmul(covariance, gradient) / total;
}

double LocalSensitivity::mean(const Tensor& covariance) const {
  const Tensor root = covariance_root(covariance, point.size());
  return value + sum(root * matmul(hessian_of(*this), root)).item() / 2;
}

LocalSensitivity local_sensitivity(const Simulator& simulator, const Tensor& point,
                                   const LocalOptions& options) {
  const Index before = simulator.evaluations();
  const Tensor x = cast(point, DType::float64);
  std::optional<LocalSensitivity> local;
  if (simulator.is_differentiable() && !options.by_differences) {
    local = by_autodiff(simulator, x, options.hessian);
  }
  if (!local) {
    const Differences found =
        finite_differences(simulator, x, options.hessian, options.differences);
    local = LocalSensitivity{x, found.value, found.gradient, found.hessian, found.gradient_error};
  }
  local->evaluations = simulator.evaluations() - before;
  return *local;
}

}  // namespace reel::prob
