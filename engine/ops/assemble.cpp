#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/never_throws.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/moves_and_adds.hpp>
#include <reel/engine/ops/operand.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel {
namespace {

class AssemblingOp : public Op, public kernels::NeverThrows, public MovesAndAdds {
 public:
  explicit AssemblingOp(int axis) : axis_(axis) {}
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return splits_except(axis_, inputs, outputs);
  }
  bool accepts_strides() const override { return true; }
  Masking masking() const override { return Masking::moves; }

 protected:
  void place(const View& part, const View& whole, Index start, Index step) const {
    const Index stride = whole.strides[axis_];
    kernels::copy(part, {part, whole.strides.with(axis_, stride * step),
                         kernels::offset_by(whole.data, start * stride * size_of(whole.dtype))});
  }

  int axis_;
};

// Each part's gradient is its slice of the whole one.
class Concat final : public AssemblingOp {
 public:
  using AssemblingOp::AssemblingOp;
  std::string_view name() const override { return "concat"; }
  std::optional<std::string> settings() const override { return fmt::format("axis {}", axis_); }

  Types shape_rule(const Tensors& inputs) const override {
    Type result{inputs[0].dtype(), inputs[0].shape().with(axis_, 0)};
    for (const Tensor& part : inputs) {
      if (part.rank() != result.shape.rank() ||
          part.shape().without(axis_) != result.shape.without(axis_)) {
        fail("concat",
             "needs shapes that differ only on axis {}, got {} and {}. Is the axis right?", axis_,
             inputs[0].shape(), part.shape());
      }
      result.shape[axis_] += part.shape(axis_);
    }
    return {result};
  }

  void run(Views inputs, Views outputs) const override {
    Index start = 0;
    for (const View& part : inputs) {
      place(part, outputs[0], start, 1);
      start += part.shape[axis_];
    }
  }

  Tensors backward(const Backward& step) const override {
    Tensors parts;
    Index start = 0;
    for (const Tensor& input : step.inputs) {
      const Index stop = start + input.shape(axis_);
      parts.push_back(step.needs(parts.size()) ? slice(step.gradient(), axis_, start, stop)
                                               : Tensor{});
      start = stop;
    }
    return parts;
  }
};

// Slice and Unslice are each other's backward rule.
class Unslice final : public AssemblingOp {
 public:
  Unslice(int axis, Index start, Index step, Index length)
      : AssemblingOp(axis), start_(start), step_(step), length_(length) {}
  std::string_view name() const override { return "unslice"; }
  std::optional<std::string> settings() const override {
    return fmt::format("axis {}, from {} by {} in {}", axis_, start_, step_, length_);
  }

  Types shape_rule(const Tensors& inputs) const override {
    if (start_ < 0 || step_ < 1 || start_ + (inputs[0].shape(axis_) - 1) * step_ >= length_) {
      fail("unslice", "{} does not fit in {}.", inputs[0].shape(), settings().value_or(""));
    }
    return {{inputs[0].dtype(), inputs[0].shape().with(axis_, length_)}};
  }

  void run(Views inputs, Views outputs) const override {
    kernels::fill_with_zeros(outputs[0]);
    place(inputs[0], outputs[0], start_, step_);
  }

  Tensors backward(const Backward& step) const override {
    const Index stop = start_ + step.inputs[0].shape(axis_) * step_;
    return {slice(step.gradient(), axis_, start_, stop, step_)};
  }

 private:
  Index start_, step_, length_;
};

}  // namespace

Tensor concat(const Tensors& parts, int axis) {
  if (parts.empty()) fail("concat", "needs at least one tensor.");
  if (parts[0].rank() == 0) fail("concat", "cannot join scalars, which have no axis. Use `stack`.");
  axis = resolve_axis("concat", axis, parts[0].rank());
  if (parts.size() == 1) return parts[0];
  const DType dtype = std::ranges::max(parts, {}, &Tensor::dtype).dtype();
  Tensors inputs;
  for (const Tensor& part : parts) inputs.push_back(cast(part, dtype));
  return call(std::make_shared<Concat>(axis), std::move(inputs))[0];
}

Tensor stack(const Tensors& parts, int axis) {
  if (parts.empty()) fail("stack", "needs at least one tensor.");
  axis = resolve_axis("stack", axis, parts[0].rank() + 1);
  Tensors raised;
  for (const Tensor& part : parts) {
    if (part.shape() != parts[0].shape()) {
      fail("stack", "needs equal shapes, got {} and {}. Did you mean `concat`?", parts[0].shape(),
           part.shape());
    }
    raised.push_back(unsqueeze(part, axis));
  }
  return concat(raised, axis);
}

Tensor pad(const Tensor& x, int axis, Index before, Index after) {
  if (before < 0 || after < 0) {
    fail("pad", "needs counts of 0 or more, got {} and {}. To crop, use `slice`.", before, after);
  }
  return unslice(x, axis, before, 1, before + x.shape(resolve_axis("pad", axis, x.rank())) + after);
}

Tensor unslice(const Tensor& x, int axis, Index start, Index step, Index length) {
  axis = resolve_axis("unslice", axis, x.rank());
  if (start == 0 && step == 1 && length == x.shape(axis)) return x;
  return call_one(std::make_shared<Unslice>(axis, start, step, length), x);
}

}  // namespace reel
