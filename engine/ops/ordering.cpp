#include <reel/engine/error.hpp>
#include <reel/engine/kernels/ordering.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/indexing.hpp>
#include <reel/engine/ops/moves_and_adds.hpp>
#include <reel/engine/ops/ordering.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel {
namespace {

class AlongAxis : public Op {
 public:
  explicit AlongAxis(int axis) : axis_(axis) {}
  std::optional<std::string> settings() const override { return fmt::format("axis {}", axis_); }
  Tensors backward(const Backward& /*step*/) const override { return {Tensor{}}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return splits_except(axis_, inputs, outputs);
  }

 protected:
  int axis_;
};

// x_i is in every y_j with j >= i, so its gradient is the running sum from the other end.
template <bool Reversed>
struct CumulativeSum final : AlongAxis, MovesAndAdds {
  using AlongAxis::AlongAxis;
  std::string_view name() const override { return Reversed ? "reversed_cumsum" : "cumsum"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  void run(Views inputs, Views outputs) const override {
    kernels::cumulative_sum(inputs[0], axis_, Reversed, outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    return {call_one(std::make_shared<CumulativeSum<!Reversed>>(axis_), step.gradient())};
  }
  Masking masking() const override { return Masking::moves; }
};

struct Argmax final : AlongAxis {
  using AlongAxis::AlongAxis;
  std::string_view name() const override { return "argmax"; }
  Types shape_rule(const Tensors& inputs) const override {
    if (inputs[0].shape(axis_) == 0) {
      fail("argmax", "axis {} of {} is empty, and has no largest element.", axis_,
           inputs[0].shape());
    }
    return {{DType::int64, inputs[0].shape().with(axis_, 1)}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::argmax(inputs[0], axis_, outputs[0]);
  }
};

struct Argsort final : AlongAxis {
  using AlongAxis::AlongAxis;
  std::string_view name() const override { return "argsort"; }
  Types shape_rule(const Tensors& inputs) const override {
    return {{DType::int64, inputs[0].shape()}};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::argsort(inputs[0], axis_, outputs[0]);
  }
};

}  // namespace

Tensor cumsum(const Tensor& x, int axis) {
  return call_one(std::make_shared<CumulativeSum<false>>(resolve_axis("cumsum", axis, x.rank())),
                  cast(x, std::max(x.dtype(), DType::int64)));
}

Tensor argmax(const Tensor& x, int axis) {
  const auto op = std::make_shared<Argmax>(resolve_axis("argmax", axis, x.rank()));
  return squeeze(call_one(op, cast(x, std::max(x.dtype(), DType::int64))), axis);
}

Tensor argmin(const Tensor& x, int axis) {
  return argmax(is_floating(x.dtype()) ? -x : -1 - x, axis);
}

Tensor argsort(const Tensor& x, int axis) {
  return call_one(std::make_shared<Argsort>(resolve_axis("argsort", axis, x.rank())), x);
}

// Each element takes its gradient with it.
Tensor sort(const Tensor& x, int axis) { return gather_along(x, argsort(x, axis), axis); }

}  // namespace reel
