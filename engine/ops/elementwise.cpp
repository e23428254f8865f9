#include <reel/engine/kernels/strips.hpp>
#include <reel/engine/ops/elementwise.hpp>

namespace reel {

Types ElementwiseOp::shape_rule(const Tensors& inputs) const {
  Type result{result_dtype(inputs.back().dtype()), inputs[0].shape()};
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i].shape() == result.shape) continue;
    result.shape = broadcast_shapes(name(), result.shape, inputs[i].shape());
  }
  return {result};
}

void ElementwiseOp::run(Views inputs, Views outputs) const {
  kernels::map(loop(inputs.back().dtype, outputs[0].dtype), inputs, outputs[0]);
}

Splits ElementwiseOp::splits(const Types& inputs, const Types& outputs) const {
  return broadcast_splits(inputs, outputs);
}

Splits broadcast_splits(const Types& inputs, const Types& outputs) {
  const Shape& shape = outputs[0].shape;
  Splits splits;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    Split split{.outputs = std::vector(outputs.size(), axis)};
    for (const Type& input : inputs) {
      const int own = axis - (shape.rank() - input.shape.rank());
      split.inputs.push_back(own >= 0 && input.shape[own] == shape[axis] ? own : Split::whole);
    }
    splits.push_back(std::move(split));
  }
  return splits;
}

}  // namespace reel
