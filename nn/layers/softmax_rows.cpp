#include <reel/engine/error.hpp>
#include <reel/engine/kernels/softmax.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/view_rules.hpp>
#include <reel/nn/layers/softmax_rows.hpp>

namespace reel::nn {
namespace {

struct RowOp : Op {
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return splits_except(outputs[0].shape.rank() - 1, inputs, outputs);
  }
  void run(Views inputs, Views outputs) const override {
    const Shape& shape = outputs[0].shape;
    const int last = shape.rank() - 1;
    kernels::softmax_rows(outputs[0].dtype, shape.without(last).elements(), shape[last],
                          inputs[0].data, inputs.size() > 1 ? inputs[1].data : nullptr,
                          outputs[0].data);
  }
};

// (y, g) -> y (g - g . y). The Jacobian of softmax is symmetric, so this is its own rule for g.
struct SoftmaxGradient final : RowOp {
  std::string_view name() const override { return "softmax_rows_gradient"; }
  Tensors backward(const Backward& step) const override {
    const Tensor& y = step.inputs[0];
    const Tensor& g = step.inputs[1];
    const Tensor& h = step.gradient();
    const auto mean_of = [&](const Tensor& x) { return sum(x * y, -1, Keep::axes); };
    return {h * (g - mean_of(g)) - g * mean_of(h), call_one(the_op<SoftmaxGradient>(), y, h)};
  }
};

struct Softmax final : RowOp {
  std::string_view name() const override { return "softmax_rows"; }
  Tensors backward(const Backward& step) const override {
    return {call_one(the_op<SoftmaxGradient>(), step.output(), step.gradient())};
  }
};

}  // namespace

Tensor softmax_rows(const Tensor& x) {
  if (x.rank() == 0 || !is_floating(x.dtype())) {
    fail("softmax_rows", "needs rows of floats, got {}.", x.type());
  }
  return call_one(the_op<Softmax>(), x);
}

}  // namespace reel::nn
