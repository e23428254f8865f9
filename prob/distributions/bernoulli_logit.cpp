#include <reel/engine/kernels/bernoulli_logit.hpp>
#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops/elementary.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/prob/distributions/bernoulli_logit.hpp>

namespace reel::prob {
namespace {

// From k and x of one shape to y = k x - softplus(x) and its slope s = k - sigmoid(x). So
// dy = x dk + s dx, and ds = dk - sigmoid(x) sigmoid(-x) dx.
struct BernoulliLogitOp final : Op, kernels::Bindable {
  std::string_view name() const override { return "bernoulli_logit"; }
  Types shape_rule(const Tensors& inputs) const override { return Types(2, inputs[1].type()); }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return broadcast_splits(inputs, outputs);
  }
  Masking masking() const override { return Masking::in_place; }
  bool may_throw() const override { return false; }

  kernels::BoundKernel bind(Views /*inputs*/, Views outputs) const override {
    return {[loop = kernels::bernoulli_logit(outputs[0].dtype),
             count = outputs[0].shape.elements()](void* const* data) {
      kernels::parallel_ranges(count, 4, [&](Index begin, Index end) { loop(begin, end, data); });
    }};
  }

  void run(Views inputs, Views outputs) const override {
    const std::array data{inputs[0].data, inputs[1].data, outputs[0].data, outputs[1].data};
    bind(inputs, outputs).run(data.data());
  }

  Tensors backward(const Backward& step) const override {
    const Tensor& x = step.inputs[1];
    Tensors parts(2);
    const auto add = [&](int input, const Tensor& part) {
      parts[input] = parts[input].defined() ? parts[input] + part : part;
    };
    if (const Tensor& g = step.gradients[0]; g.defined()) {
      if (step.needs(0)) add(0, g * x);
      if (step.needs(1)) add(1, g * step.outputs[1]);
    }
    if (const Tensor& g = step.gradients[1]; g.defined()) {
      if (step.needs(0)) add(0, g);
      if (step.needs(1)) add(1, -g * (sigmoid(x) * sigmoid(-x)));
    }
    return parts;
  }
};

}  // namespace

Tensor log_bernoulli_logit(const Tensor& k, const Tensor& log_odds) {
  const Shape shape = broadcast_shapes("BernoulliLogit", k.shape(), log_odds.shape());
  return call_one(the_op<BernoulliLogitOp>(), broadcast_to(k, shape),
                  broadcast_to(log_odds, shape));
}

}  // namespace reel::prob
