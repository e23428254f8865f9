// The views that `compile` folds together.
#pragma once

#include <reel/engine/ops/views.hpp>

namespace reel {

// A view whose only setting is a shape or an order of axes.
class ShapedView : public ViewOp {
 public:
  explicit ShapedView(const Shape& setting) : setting_(setting) {}
  const Shape& setting() const { return setting_; }
  std::optional<std::string> settings() const override { return to_string(setting_); }
  Types shape_rule(const Tensors& inputs) const override { return {{inputs[0].dtype(), setting_}}; }

 private:
  Shape setting_;
};

// The gradient is reshaped back.
struct Reshape final : ShapedView {
  using ShapedView::ShapedView;
  std::string_view name() const override { return "reshape"; }
  std::optional<Window> window(const View& input, const Shape& shape) const override;
  Tensors backward(const Backward& step) const override;
  Splits splits(const Types& inputs, const Types& outputs) const override;
};

// The gradient is permuted back.
struct Transpose final : ShapedView {
  using ShapedView::ShapedView;
  std::string_view name() const override { return "transpose"; }
  Types shape_rule(const Tensors& inputs) const override;
  std::optional<Window> window(const View& input, const Shape& shape) const override;
  Tensors backward(const Backward& step) const override;
  Splits splits(const Types& inputs, const Types& outputs) const override;
};

// The sweep sums the gradient over the repeats, as it does for any input that was broadcast.
struct Broadcast final : ShapedView {
  using ShapedView::ShapedView;
  std::string_view name() const override { return "broadcast"; }
  std::optional<Window> window(const View& input, const Shape& shape) const override;
  Tensors backward(const Backward& step) const override { return {step.gradient()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override;
};

// Element i of the result is values[order[i]].
Shape permuted(const Shape& values, const Shape& order);

// Copies its input into the output's own layout.
const OpPointer& copy_op();

// For an op that works along one axis: a split for each other axis, the same in every operand.
Splits splits_except(int axis, const Types& inputs, const Types& outputs);

}  // namespace reel
