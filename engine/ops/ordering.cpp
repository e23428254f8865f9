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
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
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
  void run(Views inputs, Views outputs) const override {
    kernels::cumulative_sum(inputs[0], axis_, Reversed, outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    return {call_one(std::make_shared<CumulativeSum<!Reversed>>(axis_), step.gradient())};
  }
  Masking masking() const override { return Masking::moves; }
};

// A reversal is its own transpose.
struct Flip final : AlongAxis, MovesAndAdds {
  using AlongAxis::AlongAxis;
  std::string_view name() const override { return "flip"; }
  void run(Views inputs, Views outputs) const override {
    kernels::flip(inputs[0], axis_, outputs[0]);
  }
  Tensors backward(const Backward& step) const override { return {flip(step.gradient(), axis_)}; }
  bool accepts_strides() const override { return true; }
  Masking masking() const override { return Masking::moves; }
};

template <bool Largest>
struct FindExtreme final : AlongAxis {
  using AlongAxis::AlongAxis;
  std::string_view name() const override { return Largest ? "argmax" : "argmin"; }
  Types shape_rule(const Tensors& inputs) const override {
    if (inputs[0].shape(axis_) == 0) {
      fail(name(), "axis {} of {} is empty, and has no {} element.", axis_, inputs[0].shape(),
           Largest ? "largest" : "smallest");
    }
    return {{DType::int64, inputs[0].shape().with(axis_, 1)}};
  }
  void run(Views inputs, Views outputs) const override {
    using kernels::Reducer;
    kernels::find_extreme(Largest ? Reducer::max : Reducer::min, inputs[0], axis_, outputs[0]);
  }
};

// Each element takes its gradient with it.
struct Sort final : AlongAxis {
  using AlongAxis::AlongAxis;
  std::string_view name() const override { return "sort"; }
  void run(Views inputs, Views outputs) const override {
    kernels::sort(inputs[0], axis_, outputs[0]);
  }
  Tensors backward(const Backward& step) const override {
    const Tensor& x = step.inputs[0];
    return {scatter_add_along(step.gradient(), argsort(x, axis_), x.shape(axis_), axis_)};
  }
  Masking masking() const override { return Masking::moves; }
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

template <class Primitive>
Tensor along(std::string_view operation, const Tensor& x, int axis) {
  return call_one(std::make_shared<Primitive>(resolve_axis(operation, axis, x.rank())), x);
}

Tensor as_numbers(const Tensor& x) { return cast(x, std::max(x.dtype(), DType::int64)); }

}  // namespace

Tensor cumsum(const Tensor& x, int axis) {
  return along<CumulativeSum<false>>("cumsum", as_numbers(x), axis);
}

Tensor argmax(const Tensor& x, int axis) {
  return squeeze(along<FindExtreme<true>>("argmax", as_numbers(x), axis), axis);
}

Tensor argmin(const Tensor& x, int axis) {
  return squeeze(along<FindExtreme<false>>("argmin", as_numbers(x), axis), axis);
}

Tensor argsort(const Tensor& x, int axis) { return along<Argsort>("argsort", x, axis); }
Tensor sort(const Tensor& x, int axis) { return along<Sort>("sort", x, axis); }
Tensor flip(const Tensor& x, int axis) { return along<Flip>("flip", x, axis); }

}  // namespace reel
