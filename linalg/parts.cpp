#include <algorithm>
#include <cstring>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/matrix_op.hpp>
#include <reel/linalg/parts.hpp>

namespace reel::linalg {
namespace {

// Keeps the entries with first <= column - row <= last. It is its own transpose.
struct Band final : Op {
  Band(Index first, Index last) : first(first), last(last) {}
  Index first, last;

  std::string_view name() const override { return "band"; }
  std::optional<std::string> settings() const override {
    return fmt::format("{} to {}", first, last);
  }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  void run(Views inputs, Views outputs) const override {
    const Shape& shape = inputs[0].shape;
    const Index rows = shape[shape.rank() - 2];
    const Index columns = shape[shape.rank() - 1];
    const Index bytes = size_of(inputs[0].dtype);
    const Index total = shape.elements();
    std::memset(outputs[0].data, 0, total * bytes);
    for (Index line = 0; line * columns < total; ++line) {
      const Index begin = std::clamp<Index>(line % rows + first, 0, columns);
      const Index end = std::clamp<Index>(line % rows + last + 1, begin, columns);
      const Index at = (line * columns + begin) * bytes;
      std::memcpy(kernels::offset_by(outputs[0].data, at), kernels::offset_by(inputs[0].data, at),
                  (end - begin) * bytes);
    }
  }
  Tensors backward(const Backward& step) const override {
    return {call_one(std::make_shared<Band>(first, last), step.gradient())};
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return batch_splits(inputs, outputs);
  }
};

}  // namespace

// In row-major order, the diagonal is every (n + 1)th number.
Tensor diagonal(const Tensor& a) {
  const Index n = as_square("diagonal", a).shape(-1);
  return slice(reshape(a, batch_shape(a, {n * n})), -1, 0, to_end, n + 1);
}

Tensor diagonal_matrix(const Tensor& values) {
  if (values.rank() == 0) fail("diagonal_matrix", "needs a vector, got one number. Use `eye`.");
  const Index n = values.shape(-1);
  return reshape(unslice(values, values.rank() - 1, 0, n + 1, n * n),
                 values.shape().inserted(values.rank(), n));
}

Tensor trace(const Tensor& a) { return sum(diagonal(a), -1); }

Tensor lower_triangle(const Tensor& a, Index offset) {
  return call_one(std::make_shared<Band>(-as_matrix("lower_triangle", a).shape(-2), offset), a);
}

Tensor upper_triangle(const Tensor& a, Index offset) {
  return call_one(std::make_shared<Band>(offset, as_matrix("upper_triangle", a).shape(-1)), a);
}

Tensor symmetric_part(const Tensor& a) {
  return (as_square("symmetric_part", a) + transpose(a)) / 2;
}

}  // namespace reel::linalg
