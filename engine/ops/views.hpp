// Ops that show the same memory in another arrangement.
#pragma once

#include <limits>
#include <reel/engine/op.hpp>

namespace reel {

Tensor reshape(const Tensor& x, Shape shape);  // one length may be -1, for "the rest"
Tensor flatten(const Tensor& x);
Tensor unsqueeze(const Tensor& x, int axis);  // adds an axis of length 1
Tensor squeeze(const Tensor& x, int axis);    // removes one

Tensor transpose(const Tensor& x);  // swaps the last two axes
Tensor transpose(const Tensor& x, int first_axis, int second_axis);
Tensor permute(const Tensor& x, Shape order);  // axis i of the result is axis order[i] of x
Tensor broadcast_to(const Tensor& x, const Shape& shape);

// x[start:stop:step] along an axis. Negative positions count from the end.
constexpr Index to_end = std::numeric_limits<Index>::max();
Tensor slice(const Tensor& x, int axis, Index start, Index stop, Index step = 1);
Tensor select(const Tensor& x, int axis, Index position);  // and drops that axis
Tensors split(const Tensor& x, int axis, Index parts);     // into equal parts

// The same numbers, treated as a constant by every derivative.
Tensor stop_gradient(const Tensor& x);

// The same numbers in row-major memory, copied only if they are not.
Tensor dense(const Tensor& x);

class ViewOp : public Op {
 public:
  struct Window {
    Shape strides;
    Index offset = 0;
  };
  // Where the result lies in the input's memory. Only a strided input may give no answer.
  virtual std::optional<Window> window(const View& input, const Shape& shape) const = 0;

  Tensors evaluate(const Tensors& inputs, const Types& types) const override;
  void run(Views inputs, Views outputs) const override;
  Masking masking() const override { return Masking::moves; }
};

// y = x.
class Identity : public ViewOp {
 public:
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  std::optional<Window> window(const View& input, const Shape& /*shape*/) const override {
    return Window{input.strides};
  }
  Tensors backward(const Backward& step) const override { return {step.gradient()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override;
};

}  // namespace reel
