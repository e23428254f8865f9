#include <reel/engine/error.hpp>
#include <reel/engine/kernels/product.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <reel/engine/ops/views.hpp>

namespace reel {
namespace {

Shape batch_of(const Shape& shape) {
  return shape.without(shape.rank() - 1).without(shape.rank() - 2);
}

}  // namespace

Types Matmul::shape_rule(const Tensors& inputs) const {
  Shape shape =
      broadcast_shapes("matmul", batch_of(inputs[0].shape()), batch_of(inputs[1].shape()));
  shape.push_back(inputs[0].shape(-2));
  shape.push_back(inputs[1].shape(-1));
  return {{inputs[0].dtype(), shape}};
}

void Matmul::run(Views inputs, Views outputs) const {
  const std::array data{inputs[0].data, inputs[1].data, outputs[0].data};
  kernels::Product(inputs, outputs[0]).run(data.data());
}

Tensors Matmul::backward(const Backward& step) const {
  const Tensor& g = step.gradient();
  return {step.needs(0) ? matmul(g, transpose(step.inputs[1])) : Tensor{},
          step.needs(1) ? matmul(transpose(step.inputs[0]), g) : Tensor{}};
}

Splits Matmul::splits(const Types& inputs, const Types& outputs) const {
  const int a = inputs[0].shape.rank() - 2;  // the first matrix axis of each operand
  const int b = inputs[1].shape.rank() - 2;
  const int c = outputs[0].shape.rank() - 2;
  Splits splits = broadcast_splits(inputs, outputs);
  splits[c] = {{a, Split::whole}, {c}};
  splits[c + 1] = {{Split::whole, b + 1}, {c + 1}};
  splits.push_back({{a + 1, b}, {Split::summed}});
  return splits;
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0 || a.shape(-1) != b.shape(b.rank() == 1 ? 0 : -2)) {
    fail("matmul", "needs shapes [m, k] and [k, n], got {} and {}. {}", a.shape(), b.shape(),
         a.rank() == 0 || b.rank() == 0 ? "To scale, use `*`." : "Is a transpose missing?");
  }
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);
  if (a.rank() > 2 && b.rank() == 2) {  // one tall product beats many that share a matrix
    const Shape rows = a.shape().without(a.rank() - 1);
    return reshape(matmul(reshape(a, {rows.elements(), a.shape(-1)}), b),
                   rows.inserted(rows.rank(), b.shape(1)));
  }
  const DType dtype = float_dtype(std::max(a.dtype(), b.dtype()));
  return call_one(the_op<Matmul>(), cast(a, dtype), cast(b, dtype));
}

Tensor dot(const Tensor& a, const Tensor& b) {
  if (a.rank() != 1 || a.shape() != b.shape()) {
    fail("dot", "needs two vectors of one length, got {} and {}. For matrices, use `matmul`.",
         a.shape(), b.shape());
  }
  return matmul(a, b);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  if (a.rank() != 1 || b.rank() != 1) {
    fail("outer", "needs two vectors, got {} and {}. Is a `flatten` missing?", a.shape(),
         b.shape());
  }
  return unsqueeze(a, 1) * b;
}

}  // namespace reel
