#include <reel/engine/error.hpp>
#include <reel/engine/kernels/interpolation.hpp>
#include <reel/engine/kernels/never_throws.hpp>
#include <reel/engine/kernels/pooling.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/engine/ops/view_rules.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/layers/sliding_op.hpp>

namespace reel::nn {
namespace {

using kernels::Pooling;

// Once the choices are made, a maximum is linear: it collects the chosen elements. Collecting and
// spreading are each other's backward rule.
template <Pooling Kind>
class Pool final : public SlidingOp {
 public:
  using SlidingOp::SlidingOp;

  std::string_view name() const override {
    if (Kind == Pooling::max) return "max_pool";
    return Kind == Pooling::collect ? "collect_windows" : "spread_windows";
  }
  Types shape_rule(const Tensors& inputs) const override {
    Types types(Kind == Pooling::max ? 2 : 1, image_type(inputs[0], inputs[0].shape(-1)));
    return types;
  }
  kernels::BoundKernel bind(Views inputs, Views outputs) const override {
    return kernels::bind_pooling(Kind, window_, inputs, outputs);
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return {{std::vector(inputs.size(), 0), std::vector(outputs.size(), 0)}};
  }

  Tensors backward(const Backward& step) const override {
    using Transposed = Pool<Kind == Pooling::spread ? Pooling::collect : Pooling::spread>;
    Tensors operands = step.inputs;
    operands[0] = step.gradient();
    if (Kind == Pooling::max) operands.push_back(stop_gradient(step.outputs[1]));
    Tensors parts =
        call(std::make_shared<Transposed>(window_, lengths_of(step.inputs[0])), operands);
    parts.resize(step.inputs.size());
    return parts;
  }
};

int sliding_axes(std::string_view operation, const Tensor& x) {
  if (x.rank() < 3) {
    fail(operation, "needs shape [rows, lengths..., channels], got {}. Are the channels missing?",
         x.shape());
  }
  return x.rank() - 2;
}

template <Pooling Kind>
Tensor pool(std::string_view operation, const Tensor& x, const PerAxis& size,
            const PoolOptions& options) {
  const Sliding window =
      resolve(operation, size.resolve(operation, "size", sliding_axes(operation, x), 1),
              {.stride = options.stride.value_or(size), .padding = options.padding});
  for (int axis = 0; axis < window.rank(); ++axis) {
    if (2 * window.padding[axis] <= window.size[axis]) continue;
    fail(operation, "needs a padding of at most half the size {}, got {}.", window.size,
         window.padding);
  }
  const Tensor pooled = call_one(
      std::make_shared<Pool<Kind>>(window, positions_in(operation, x, window)), as_floats(x));
  return Kind == Pooling::max ? pooled : pooled / window.size.elements();
}

// A linear map along one axis, or its transpose. Each is the other's backward rule.
template <bool Transposed>
struct Interpolate final : Op, kernels::NeverThrows {
  Interpolate(int along, Index times) : axis(along), factor(times) {}
  int axis;
  Index factor;

  std::string_view name() const override {
    return Transposed ? "interpolate_transposed" : "interpolate";
  }
  std::optional<std::string> settings() const override {
    return fmt::format("axis {} by {}", axis, factor);
  }
  Types shape_rule(const Tensors& inputs) const override {
    const Index length = inputs[0].shape(axis);
    return {{inputs[0].dtype(),
             inputs[0].shape().with(axis, Transposed ? length / factor : length * factor)}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::interpolate_along(axis, Transposed, Transposed ? outputs[0] : inputs[0],
                               Transposed ? inputs[0] : outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    return {call_one(std::make_shared<Interpolate<!Transposed>>(axis, factor), step.gradient())};
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return splits_except(axis, inputs, outputs);
  }
  Masking masking() const override { return Masking::moves; }
};

}  // namespace

Tensor max_pool(const Tensor& x, const PerAxis& size, const PoolOptions& options) {
  return pool<Pooling::max>("max_pool", x, size, options);
}

Tensor mean_pool(const Tensor& x, const PerAxis& size, const PoolOptions& options) {
  return pool<Pooling::collect>("mean_pool", x, size, options);
}

Tensor global_mean_pool(const Tensor& x) {
  Shape axes;
  for (int axis = sliding_axes("global_mean_pool", x); axis > 0; --axis) axes.push_back(axis);
  return mean(x, axes);
}

Tensor upsample(const Tensor& x, const PerAxis& factor, Interpolation interpolation) {
  const Shape factors = factor.resolve("upsample", "factor", sliding_axes("upsample", x), 1);
  Tensor result = as_floats(x);
  Shape lengths = lengths_of(x);
  for (int axis = factors.rank() - 1; axis >= 0; --axis) {  // the largest step has long rows
    lengths[axis] *= factors[axis];
    if (interpolation == Interpolation::linear)
      result = call_one(std::make_shared<Interpolate<false>>(axis + 1, factors[axis]), result);
  }
  if (interpolation == Interpolation::linear) return result;
  const Sliding window = resolve("upsample", factors, {.stride = factors});
  return call_one(std::make_shared<Pool<Pooling::spread>>(window, lengths), result);
}

}  // namespace reel::nn
