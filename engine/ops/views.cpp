#include <algorithm>
#include <numeric>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/axes.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel {
namespace {

// The gradient goes back to where the slice was taken, with zeros elsewhere.
class Slice final : public ViewOp {
 public:
  Slice(int axis, Index start, Index count, Index step)
      : axis_(axis), start_(start), count_(count), step_(step) {}
  std::string_view name() const override { return "slice"; }
  std::optional<std::string> settings() const override {
    return fmt::format("axis {}, {} from {} by {}", axis_, count_, start_, step_);
  }
  Types shape_rule(const Tensors& inputs) const override {
    return {{inputs[0].dtype(), inputs[0].shape().with(axis_, count_)}};
  }
  std::optional<Window> window(const View& input, const Shape& /*shape*/) const override {
    const Index stride = input.strides[axis_];
    return Window{input.strides.with(axis_, stride * step_), start_ * stride};
  }
  Tensors backward(const Backward& step) const override {
    return {unslice(step.gradient(), axis_, start_, step_, step.inputs[0].shape(axis_))};
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return splits_except(axis_, inputs, outputs);
  }

 private:
  int axis_;
  Index start_, count_, step_;
};

struct StopGradient final : Identity {
  std::string_view name() const override { return "stop_gradient"; }
  bool is_differentiable() const override { return false; }
};

struct Copy final : Op {
  std::string_view name() const override { return "copy"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  void run(Views inputs, Views outputs) const override { kernels::copy(inputs[0], outputs[0]); }
  Tensors backward(const Backward& step) const override { return {step.gradient()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return broadcast_splits(inputs, outputs);
  }
  bool accepts_strides() const override { return true; }
  Masking masking() const override { return Masking::moves; }
};

Shape natural_order(int rank) {
  Shape order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  return order;
}

}  // namespace

Tensors ViewOp::evaluate(const Tensors& inputs, const Types& types) const {
  const Tensor::Contents& input = inputs[0].contents();
  const std::optional<Window> found = window(input.view, types[0].shape);
  if (!found) return evaluate(copy_op()->evaluate(inputs, {input.view}), types);
  void* start = kernels::offset_by(input.view.data, found->offset * size_of(input.view.dtype));
  return {inputs[0].window({types[0], found->strides, start})};
}

void ViewOp::run(Views /*inputs*/, Views /*outputs*/) const {
  fail(name(), "a view has no kernel: use its window.");
}

Splits Identity::splits(const Types& inputs, const Types& outputs) const {
  return broadcast_splits(inputs, outputs);
}

// Each new axis takes its elements from the end of a run that is evenly spaced in memory.
std::optional<ViewOp::Window> Reshape::window(const View& input, const Shape& shape) const {
  if (input.is_dense() || shape.elements() == 0) return Window{dense_strides(shape)};
  Shape strides = shape;
  int old_axis = input.shape.rank();
  Index left_in_run = 1;
  Index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    while (left_in_run % shape[axis] != 0) {
      const Index length = input.shape[--old_axis];
      if (left_in_run == 1) stride = input.strides[old_axis];
      if (length > 1 && input.strides[old_axis] != stride * left_in_run) return std::nullopt;
      left_in_run *= length;
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left_in_run /= shape[axis];
  }
  return Window{strides};
}

Tensors Reshape::backward(const Backward& step) const {
  return {reshape(step.gradient(), step.inputs[0].shape())};
}

// Two axes can be cut together if equally many elements come before each.
Splits Reshape::splits(const Types& inputs, const Types& outputs) const {
  const Shape& from = inputs[0].shape;
  const Shape& to = outputs[0].shape;
  Splits splits;
  for (int a = 0; a < from.rank(); ++a) {
    for (int b = 0; b < to.rank(); ++b) {
      const bool aligned = kernels::around_axis(from, a).outer == kernels::around_axis(to, b).outer;
      if (aligned && std::gcd(from[a], to[b]) > 1) splits.push_back({{a}, {b}});
    }
  }
  return splits;
}

Shape permuted(const Shape& values, const Shape& order) {
  Shape result;
  for (Index axis : order) result.push_back(values[axis]);
  return result;
}

Types Transpose::shape_rule(const Tensors& inputs) const {
  return {{inputs[0].dtype(), permuted(inputs[0].shape(), setting())}};
}

std::optional<ViewOp::Window> Transpose::window(const View& input, const Shape& /*shape*/) const {
  return Window{permuted(input.strides, setting())};
}

Tensors Transpose::backward(const Backward& step) const {
  Shape inverse = setting();
  for (int axis = 0; axis < inverse.rank(); ++axis) inverse[setting()[axis]] = axis;
  return {permute(step.gradient(), inverse)};
}

Splits Transpose::splits(const Types& /*inputs*/, const Types& /*outputs*/) const {
  Splits splits;
  for (int axis = 0; axis < setting().rank(); ++axis) {
    splits.push_back({{static_cast<int>(setting()[axis])}, {axis}});
  }
  return splits;
}

std::optional<ViewOp::Window> Broadcast::window(const View& input, const Shape& shape) const {
  return Window{kernels::broadcast_strides(input, shape)};
}

Splits Broadcast::splits(const Types& inputs, const Types& outputs) const {
  return broadcast_splits(inputs, outputs);
}

const OpPointer& copy_op() { return the_op<Copy>(); }

Splits splits_except(int axis, const Types& inputs, const Types& outputs) {
  Splits splits = broadcast_splits(inputs, outputs);
  splits.erase(splits.begin() + axis);
  return splits;
}

Tensor reshape(const Tensor& x, Shape shape) {
  const Shape asked = shape;
  const auto rest = std::ranges::find(asked, -1) - asked.begin();
  if (rest < shape.rank() && shape.elements() < 0) shape[rest] = x.size() / -shape.elements();
  if (shape.elements() != x.size() || std::ranges::any_of(shape, [](Index n) { return n < 0; })) {
    fail("reshape",
         "cannot arrange the {} elements of {} as {}. One length may be -1, for the rest.",
         x.size(), x.shape(), asked);
  }
  return shape == x.shape() ? x : call_one(std::make_shared<Reshape>(shape), x);
}

Tensor flatten(const Tensor& x) { return reshape(x, {x.size()}); }

Tensor unsqueeze(const Tensor& x, int axis) {
  return reshape(x, x.shape().inserted(resolve_axis("unsqueeze", axis, x.rank() + 1), 1));
}

Tensor squeeze(const Tensor& x, int axis) {
  axis = resolve_axis("squeeze", axis, x.rank());
  if (x.shape(axis) != 1) fail("squeeze", "needs length 1 on axis {}, got {}.", axis, x.shape());
  return reshape(x, x.shape().without(axis));
}

Tensor permute(const Tensor& x, Shape order) {
  const Shape natural = natural_order(x.rank());
  for (int i = 0; i < order.rank(); ++i) order[i] = resolve_axis("permute", order[i], x.rank());
  if (!std::ranges::is_permutation(order, natural)) {
    fail("permute", "needs each axis of {} once, got {}.", x.shape(), order);
  }
  return order == natural ? x : call_one(std::make_shared<Transpose>(order), x);
}

Tensor transpose(const Tensor& x, int first_axis, int second_axis) {
  Shape order = natural_order(x.rank());
  std::swap(order[resolve_axis("transpose", first_axis, x.rank())],
            order[resolve_axis("transpose", second_axis, x.rank())]);
  return permute(x, order);
}

Tensor transpose(const Tensor& x) {
  if (x.rank() < 2) {
    fail("transpose", "needs two axes, got {}. For a column, use unsqueeze(x, 1).", x.shape());
  }
  return transpose(x, -2, -1);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  if (!broadcasts_to(x.shape(), shape) ||
      std::ranges::any_of(shape, [](Index n) { return n < 0; })) {
    fail("broadcast_to",
         "cannot stretch {} to {}: only lengths of 1 stretch, and none is negative.", x.shape(),
         shape);
  }
  return shape == x.shape() ? x : call_one(std::make_shared<Broadcast>(shape), x);
}

Tensor slice(const Tensor& x, int axis, Index start, Index stop, Index step) {
  axis = resolve_axis("slice", axis, x.rank());
  if (step < 1) fail("slice", "needs a positive step, got {}. To reverse, use `flip`.", step);
  const Index length = x.shape(axis);
  const auto place = [&](Index at) {
    return std::clamp<Index>(at < 0 ? at + length : at, 0, length);
  };
  step = std::min(step, length + 1);
  const Index count = kernels::ceil_divide(std::max<Index>(place(stop) - place(start), 0), step);
  if (count == length) return x;
  return call_one(std::make_shared<Slice>(axis, count == 0 ? 0 : place(start), count, step), x);
}

Tensor select(const Tensor& x, int axis, Index position) {
  const Index length = x.shape(resolve_axis("select", axis, x.rank()));
  if (position < -length || position >= length) {
    fail("select", "position {} is outside axis {} of {}.", position, axis, x.shape());
  }
  return squeeze(slice(x, axis, position, position == -1 ? to_end : position + 1), axis);
}

Tensors split(const Tensor& x, int axis, Index parts) {
  const Index length = x.shape(resolve_axis("split", axis, x.rank()));
  if (parts < 1 || length % parts != 0) {
    fail("split", "cannot cut axis {} of {} into {} equal parts. Use `slice`.", axis, x.shape(),
         parts);
  }
  Tensors pieces;
  for (Index i = 0; i < parts; ++i) {
    pieces.push_back(slice(x, axis, i * length / parts, (i + 1) * length / parts));
  }
  return pieces;
}

Tensor stop_gradient(const Tensor& x) { return call_one(the_op<StopGradient>(), x); }

Tensor dense(const Tensor& x) { return x.contents().view.is_dense() ? x : call_one(copy_op(), x); }

}  // namespace reel
