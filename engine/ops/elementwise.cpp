#include <reel/engine/kernels/strips.hpp>
#include <reel/engine/ops/elementwise.hpp>

namespace reel {

Types ElementwiseOp::shape_rule(const Tensors& inputs) const {
  Types types(1, inputs[0].type());
  auto& [dtype, shape] = types[0];
  dtype = result_dtype(inputs.back().dtype());
  for (const Tensor& input : std::span(inputs).subspan(1)) {
    if (input.shape() != shape) shape = broadcast_shapes(name(), shape, input.shape());
  }
  return types;
}

// Most eager ops are small, and for them the general kernel's set-up would be most of the time.
Tensors ElementwiseOp::evaluate(const Tensors& inputs, const Types& types) const {
  Tensors outputs(1);
  outputs[0] = Tensor::allocate(types[0]);
  const kernels::Loop kernel = loop(inputs.back().dtype(), types[0].dtype);
  if (kernels::map_directly(kernel, inputs, outputs[0].contents().view)) return outputs;
  outputs.clear();
  return Op::evaluate(inputs, types);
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
