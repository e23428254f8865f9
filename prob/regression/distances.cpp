#include <reel/engine/error.hpp>
#include <reel/engine/kernels/distances.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/prob/regression/distances.hpp>

namespace reel::prob {
namespace {

// The gradient of a[i] is 2 sum_j G[i, j] (a[i] - b[j]), and likewise for b.
struct SquaredDistances final : Op {
  std::string_view name() const override { return "squared_distances"; }
  Types shape_rule(const Tensors& inputs) const override {
    const Tensor &a = inputs[0], &b = inputs[1];
    if (a.rank() != 2 || b.rank() != 2 || a.shape(1) != b.shape(1)) {
      fail(name(), "needs shapes [m, k] and [n, k], got {} and {}", a.shape(), b.shape());
    }
    return {{a.dtype(), {a.shape(0), b.shape(0)}}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::squared_distances(inputs[1], inputs[0], outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    // A common shift changes nothing, and keeps the products from cancelling.
    const Tensor origin = stop_gradient(mean(step.inputs[1], 0));
    const Tensor a = step.inputs[0] - origin, b = step.inputs[1] - origin;
    const auto pull = [](const Tensor& g, const Tensor& own, const Tensor& other) {
      return 2 * (sum(g, 1, Keep::axes) * own - matmul(g, other));
    };
    return {step.needs(0) ? pull(step.gradient(), a, b) : Tensor{},
            step.needs(1) ? pull(transpose(step.gradient()), b, a) : Tensor{}};
  }
  Splits splits(const Types& /*inputs*/, const Types& /*outputs*/) const override {
    return {{{0, Split::whole}, {0}}, {{Split::whole, 0}, {1}}};
  }
};

}  // namespace

Tensor squared_distances(const Tensor& a, const Tensor& b) {
  const DType dtype = float_dtype(std::max(a.dtype(), b.dtype()));
  return call_one(the_op<SquaredDistances>(), cast(a, dtype), cast(b, dtype));
}

}  // namespace reel::prob
