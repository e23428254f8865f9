#include <algorithm>
#include <limits>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/bound.hpp>
#include <reel/engine/kernels/reduce.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/ops/elementwise.hpp>
#include <reel/engine/ops/moves_and_adds.hpp>

namespace reel {
namespace {

// The primitives keep the reduced axes, so their gradients broadcast straight back.
class ReducingOp : public Op, public kernels::Bindable {
 public:
  ReducingOp(kernels::Reducer reducer, const Shape& axes) : reducer_(reducer), axes_(axes) {}
  std::optional<std::string> settings() const override { return "axes " + to_string(axes_); }
  bool accepts_strides() const override { return true; }

  Types shape_rule(const Tensors& inputs) const override {
    Type result = inputs[0].type();
    for (Index axis : axes_) {
      if (result.shape[axis] == 0 && reducer_ >= kernels::Reducer::max) {
        fail(name(), "axis {} of {} is empty, and has no {} element.", axis, inputs[0].shape(),
             reducer_ == kernels::Reducer::max ? "largest" : "smallest");
      }
      result.shape[axis] = 1;
    }
    return {result};
  }
  void run(Views inputs, Views outputs) const override {
    kernels::Reduction(reducer_, inputs[0], outputs[0]).run(inputs[0].data, outputs[0].data);
  }
  kernels::BoundKernel bind(Views inputs, Views outputs) const override {
    return {[reduction = kernels::Reduction(reducer_, inputs[0], outputs[0])](void* const* data) {
      reduction.run(data[0], data[1]);
    }};
  }
  bool may_throw() const override { return false; }
  Splits splits(const Types& inputs, const Types& /*outputs*/) const override {
    Splits splits;
    for (int axis = 0; axis < inputs[0].shape.rank(); ++axis) {
      if (std::ranges::count(axes_, axis) == 0) {
        splits.push_back({{axis}, {axis}});
      } else if (reducer_ == kernels::Reducer::sum) {
        splits.push_back({{axis}, {Split::summed}});
      }
    }
    return splits;
  }

 protected:
  kernels::Reducer reducer_;
  Shape axes_;
};

// Every term has slope 1.
struct Sum final : ReducingOp, MovesAndAdds {
  explicit Sum(const Shape& axes) : ReducingOp(kernels::Reducer::sum, axes) {}
  std::string_view name() const override { return "sum"; }
  Masking masking() const override { return Masking::moves; }
  Tensors backward(const Backward& step) const override {
    return {broadcast_to(step.gradient(), step.inputs[0].shape())};
  }
};

// The product of all the other elements along an axis. An element's is its partner in the other
// half times that of their pair. This needs no division, so zeros do no harm at any order.
Tensor product_of_others(const Tensor& x, int axis) {
  const Index length = x.shape(axis);
  if (length <= 1) return ones_like(x);
  if (length % 2 == 1) {
    const Tensor even = concat({x, ones(x.shape().with(axis, 1), x.dtype())}, axis);
    return slice(product_of_others(even, axis), axis, 0, length);
  }
  if (length == 2) return flip(x, axis);
  const Tensors halves = split(x, axis, 2);
  const Tensor of_pairs = product_of_others(halves[0] * halves[1], axis);
  return concat({of_pairs * halves[1], of_pairs * halves[0]}, axis);
}

struct Product final : ReducingOp {
  explicit Product(const Shape& axes) : ReducingOp(kernels::Reducer::product, axes) {}
  std::string_view name() const override { return "prod"; }
  Masking masking() const override { return Masking::in_place; }
  Tensors backward(const Backward& step) const override {
    Tensor gradient = step.gradient();
    Tensor rest = step.inputs[0];
    for (int i = 0; i < axes_.rank(); ++i) {
      if (i > 0) rest = prod(rest, static_cast<int>(axes_[i - 1]), Keep::axes);
      gradient *= product_of_others(rest, static_cast<int>(axes_[i]));
    }
    return {gradient};
  }
};

// The elements that equal the maximum, or the minimum, share its gradient.
template <kernels::Reducer Which>
struct Extreme final : ReducingOp {
  explicit Extreme(const Shape& axes) : ReducingOp(Which, axes) {}
  std::string_view name() const override { return Which == kernels::Reducer::max ? "max" : "min"; }
  Masking masking() const override { return Masking::moves; }
  Tensors backward(const Backward& step) const override {
    const Tensor chosen = cast(step.inputs[0] == step.output(), step.output().dtype());
    return {chosen * (step.gradient() / sum(chosen, axes_, Keep::axes))};
  }
};

// 1 / x, but 0 at 0. Its own slope there is infinite, so a second derivative is never a silent 0.
struct ReciprocalOrZero {
  static constexpr std::string_view name = "reciprocal_or_zero";
  static double value(double x) { return x == 0 ? 0 : 1 / x; }
  static Tensor slope(In x, In /*y*/) { return -1 / square(x); }
};

// The square root of a sum of squares. Where that is 0 so is its gradient, and sqrt's infinite
// slope would make a NaN of it.
struct Length {
  static constexpr std::string_view name = "length";
  static constexpr auto kernel = kernels::sqrt;
  static Tensor slope(In /*x*/, In y) { return 0.5 * elementwise<ReciprocalOrZero>(y); }
};

Tensor finish(const Tensor& kept, const Shape& axes, Keep keep) {
  Shape shape = kept.shape();
  for (int i = axes.rank() - 1; keep == Keep::no && i >= 0; --i) {
    shape = shape.without(static_cast<int>(axes[i]));
  }
  return reshape(kept, shape);
}

template <class Primitive>
Tensor reduce(std::string_view operation, const Tensor& x, const Axes& axes, Keep keep) {
  const Shape listed = axes.resolve(operation, x.rank());
  const Tensor numbers = cast(x, std::max(x.dtype(), DType::int64));
  if (std::ranges::all_of(listed, [&](Index axis) { return x.shape()[axis] == 1; })) {
    return finish(numbers, listed, keep);
  }
  return finish(call_one(std::make_shared<Primitive>(listed), numbers), listed, keep);
}

double count_along(const Tensor& x, const Shape& axes) {
  Index count = 1;
  for (Index axis : axes) count *= x.shape()[axis];
  return static_cast<double>(count);
}

// Subtracting the maximum changes nothing but keeps exp in range, so it needs no gradient.
Tensor peak_of(const Tensor& x, const Axes& axes) {
  return max(stop_gradient(x), axes, Keep::axes);
}

}  // namespace

Shape Axes::resolve(std::string_view operation, int rank) const {
  std::array<int, Shape::max_rank> times{};
  for (Index axis : listed_.value_or(Shape{})) {
    if (++times[resolve_axis(operation, axis, rank)] > 1)
      fail(operation, "got axis {} twice.", axis);
  }
  Shape axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (!listed_ || times[axis] > 0) axes.push_back(axis);
  }
  return axes;
}

Tensor sum(const Tensor& x, const Axes& axes, Keep keep) {
  return reduce<Sum>("sum", x, axes, keep);
}

Tensor max(const Tensor& x, const Axes& axes, Keep keep) {
  return cast(reduce<Extreme<kernels::Reducer::max>>("max", x, axes, keep), x.dtype());
}

Tensor min(const Tensor& x, const Axes& axes, Keep keep) {
  return cast(reduce<Extreme<kernels::Reducer::min>>("min", x, axes, keep), x.dtype());
}

Tensor mean(const Tensor& x, const Axes& axes, Keep keep) {
  return sum(x, axes, keep) / count_along(x, axes.resolve("mean", x.rank()));
}

Tensor prod(const Tensor& x, const Axes& axes, Keep keep) {
  return reduce<Product>("prod", x, axes, keep);
}

// Counted in float32, which is half the memory of int64. A rounded count is still not zero.
Tensor any(const Tensor& x, const Axes& axes, Keep keep) {
  return sum(cast(cast(x, DType::boolean), DType::float32), axes, keep) > 0;
}
Tensor all(const Tensor& x, const Axes& axes, Keep keep) { return !any(!x, axes, keep); }

Tensor variance(const Tensor& x, const Axes& axes, Keep keep, int correction) {
  const double divisor = count_along(x, axes.resolve("variance", x.rank())) - correction;
  return sum(square(x - mean(x, axes, Keep::axes)), axes, keep) / std::max(divisor, 0.0);
}

Tensor standard_deviation(const Tensor& x, const Axes& axes, Keep keep, int correction) {
  return elementwise<Length>(variance(x, axes, keep, correction));
}

Tensor norm(const Tensor& x, const Axes& axes, Keep keep) {
  return elementwise<Length>(sum(square(x), axes, keep));
}

Tensor logsumexp(const Tensor& x, const Axes& axes, Keep keep) {
  if (x.size() == 0) return log(sum(x, axes, keep));
  const Tensor peak = peak_of(x, axes);
  const Tensor total = sum(exp(x - where(is_finite(peak), peak, 0)), axes, Keep::axes);
  // If every term is -infinity, log(1) - infinity has the same value as log(0), and no NaN slope.
  const Tensor nothing = peak == -std::numeric_limits<double>::infinity();
  return finish(log(total + nothing) + peak, axes.resolve("logsumexp", x.rank()), keep);
}

Tensor softmax(const Tensor& x, int axis) {
  if (x.size() == 0) return exp(x);
  const Tensor weights = exp(x - peak_of(x, axis));
  return weights * (1 / sum(weights, axis, Keep::axes));
}

Tensor log_softmax(const Tensor& x, int axis) {
  if (x.size() == 0) return exp(x);
  const Tensor shifted = x - peak_of(x, axis);
  return shifted - log(sum(exp(shifted), axis, Keep::axes));
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (!broadcasts_to(shape, x.shape())) {
    fail("sum_to", "needs a shape that broadcasts to {}, got {}.", x.shape(), shape);
  }
  const int added = x.rank() - shape.rank();
  Shape axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis < added || shape[axis - added] != x.shape(axis)) axes.push_back(axis);
  }
  return reshape(sum(x, axes, Keep::axes), shape);
}

}  // namespace reel
