#include <reel/engine/kernels/strips.hpp>
#include <reel/engine/kernels/threads.hpp>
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

// On a small tensor, setting up the general kernel costs more than the loop. So if every input is
// dense and none is broadcast, the loop is called at once.
Tensors ElementwiseOp::evaluate(const Tensors& inputs, const Types& types) const {
  const Index count = types[0].shape.elements();
  std::array<const void*, 3> data;
  if (count >= kernels::parallel_work || inputs.size() > data.size())
    return Op::evaluate(inputs, types);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const View& view = inputs[i].contents().view;
    if (view.shape.elements() != count || !view.is_dense()) return Op::evaluate(inputs, types);
    data[i] = view.data;
  }
  Tensors outputs(1);
  outputs[0] = Tensor::allocate(types[0]);
  loop(inputs.back().dtype(), types[0].dtype)(count, outputs[0].contents().view.data, data.data());
  return outputs;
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
