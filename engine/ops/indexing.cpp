#include <reel/engine/error.hpp>
#include <reel/engine/kernels/indexing.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/indexing.hpp>
#include <reel/engine/ops/moves_and_adds.hpp>
#include <reel/engine/ops/operand.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel {
namespace {

// Both ops take (values, positions), and each is the other's backward rule.
class IndexingOp : public Op, public MovesAndAdds {
 public:
  explicit IndexingOp(int axis) : axis_(axis) {}
  bool accepts_strides() const override { return true; }
  Masking masking() const override { return Masking::moves; }

 protected:
  void check_positions(const Tensor& positions, const Shape& picked) const {
    if (positions.dtype() != DType::int64) {
      fail(name(), "needs int64 positions, got {}. Is a cast missing?", positions.type());
    }
    if (positions.rank() != picked.rank() || !broadcasts_to(positions.shape(), picked) ||
        positions.shape(axis_) != picked[axis_]) {
      fail(name(), "needs positions of shape {}, or with 1 on axes other than {}, got {}.", picked,
           axis_, positions.shape());
    }
  }

  int axis_;
};

// An element that was picked several times gets the sum of their gradients.
class Gather final : public IndexingOp {
 public:
  using IndexingOp::IndexingOp;
  std::string_view name() const override { return "gather"; }
  std::optional<std::string> settings() const override { return fmt::format("axis {}", axis_); }

  Types shape_rule(const Tensors& inputs) const override {
    const Index count = inputs[1].rank() > axis_ ? inputs[1].shape(axis_) : 1;
    const Shape picked = inputs[0].shape().with(axis_, count);
    check_positions(inputs[1], picked);
    return {{inputs[0].dtype(), picked}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::gather(inputs[0], inputs[1], axis_, outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    const Index length = step.inputs[0].shape(axis_);
    return {scatter_add_along(step.gradient(), step.inputs[1], length, axis_), {}};
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    Splits splits = splits_except(axis_, inputs, outputs);
    splits.push_back({{Split::whole, axis_}, {axis_}});
    return splits;
  }
};

class ScatterAdd final : public IndexingOp {
 public:
  ScatterAdd(int axis, Index length) : IndexingOp(axis), length_(length) {}
  std::string_view name() const override { return "scatter_add"; }
  std::optional<std::string> settings() const override {
    return fmt::format("axis {}, length {}", axis_, length_);
  }

  Types shape_rule(const Tensors& inputs) const override {
    check_positions(inputs[1], inputs[0].shape());
    return {{inputs[0].dtype(), inputs[0].shape().with(axis_, length_)}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::scatter_add(inputs[0], inputs[1], axis_, outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    return {gather_along(step.gradient(), step.inputs[1], axis_), {}};
  }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    Splits splits = splits_except(axis_, inputs, outputs);
    // Every block would clear and add a whole table, so that pays only for a short one.
    if (64 * length_ <= inputs[0].shape[axis_]) splits.push_back({{axis_, axis_}, {Split::summed}});
    return splits;
  }

 private:
  Index length_;
};

// The positions in a line along one of `rank` axes.
Tensor along_axis(const Tensor& positions, int axis, int rank) {
  return reshape(positions, Shape::filled(rank, 1).with(axis, positions.size()));
}

}  // namespace

Tensor gather_along(const Tensor& x, const Tensor& positions, int axis) {
  return call_one(std::make_shared<Gather>(resolve_axis("gather", axis, x.rank())), x, positions);
}

Tensor scatter_add_along(const Tensor& values, const Tensor& positions, Index length, int axis) {
  axis = resolve_axis("scatter_add", axis, values.rank());
  const DType dtype = std::max(values.dtype(), DType::int64);
  return call_one(std::make_shared<ScatterAdd>(axis, length), cast(values, dtype), positions);
}

Tensor gather(const Tensor& x, const Tensor& positions, int axis) {
  axis = resolve_axis("gather", axis, x.rank());
  Shape shape = x.shape().without(axis);
  for (int own = 0; own < positions.rank(); ++own)
    shape = shape.inserted(axis + own, positions.shape(own));
  return reshape(gather_along(x, along_axis(positions, axis, x.rank()), axis), shape);
}

Tensor scatter_add(const Tensor& values, const Tensor& positions, Index length, int axis) {
  axis = resolve_axis("scatter_add", axis, values.rank());
  if (positions.shape() != Shape{values.shape(axis)}) {
    fail("scatter_add", "needs one position for each slice along axis {} of {}, got {}.", axis,
         values.shape(), positions.shape());
  }
  return scatter_add_along(values, along_axis(positions, axis, values.rank()), length, axis);
}

Tensor one_hot(const Tensor& labels, Index classes, DType dtype) {
  const Tensor positions = unsqueeze(labels, -1);
  return cast(scatter_add_along(ones(positions.shape(), dtype), positions, classes, -1), dtype);
}

}  // namespace reel
