// An element-wise op is a small struct: a name, its values and its slope.
//
//   struct Cube {
//     static constexpr std::string_view name = "cube";
//     static double value(double x) { return x * x * x; }
//     static Tensor slope(const Tensor& x, const Tensor& /*y*/) { return 3 * square(x); }
//   };
//   Tensor cube(const Tensor& x) { return elementwise<Cube>(x); }
//
// That is enough for broadcasting, any order of derivative, fusion and tiling. The variations:
//   kernel        a vector loop from kernels/loops.hpp, in place of `value`
//   left, right   for two inputs, in place of `slope`: (g, a, b, y) -> g dy/da, and g dy/db
//   no rule       the op is piecewise constant, like `floor`
//   integers      true if integers stay integers; otherwise they become float64
//   gives_bool    true for a test
#pragma once

#include <algorithm>
#include <reel/engine/kernels/loops.hpp>
#include <reel/engine/op.hpp>
#include <reel/engine/ops/arithmetic.hpp>

namespace reel {

using In = const Tensor&;  // keeps a rule on one line

class ElementwiseOp : public Op {
 public:
  // `operand` is the dtype of the last input.
  virtual kernels::Loop loop(DType operand, DType result) const = 0;
  virtual DType result_dtype(DType operand) const { return operand; }

  Types shape_rule(const Tensors& inputs) const override;
  void run(Views inputs, Views outputs) const override;
  Tensors evaluate(const Tensors& inputs, const Types& types) const override;
  Splits splits(const Types& inputs, const Types& outputs) const override;
  bool accepts_strides() const override { return true; }
  Masking masking() const override { return Masking::in_place; }
};

// One split for each axis of the output; an input that is broadcast along it is read whole.
Splits broadcast_splits(const Types& inputs, const Types& outputs);

template <class F>
concept has_slope = requires(Tensor x) { F::slope(x, x); };
template <class F>
concept has_partials = requires(Tensor x) { F::left(x, x, x, x); };
template <class F>
concept is_test = F::gives_bool;

template <class F>
class Elementwise final : public ElementwiseOp {
 public:
  static DType operand_dtype(DType given) {
    if constexpr (is_test<F>) return given;
    if constexpr (requires { F::integers; }) return std::max(given, DType::int64);
    return is_floating(given) ? given : DType::float64;
  }

  std::string_view name() const override { return F::name; }
  bool is_differentiable() const override { return has_slope<F> || has_partials<F>; }
  DType result_dtype(DType operand) const override { return is_test<F> ? DType::boolean : operand; }

  kernels::Loop loop(DType operand, DType /*result*/) const override {
    if constexpr (requires { F::kernel; }) {
      return F::kernel(operand);
    } else {
      return with_type(operand, []<class T>(T) -> kernels::Loop { return scalar_loop<T>; });
    }
  }

  Tensors backward(const Backward& step) const override {
    Tensors parts(step.inputs.size());
    [[maybe_unused]] const Tensor& g = step.gradient();
    if constexpr (has_slope<F>) {
      parts[0] = g * F::slope(step.inputs[0], step.output());
    } else if constexpr (has_partials<F>) {
      if (step.needs(0)) parts[0] = F::left(g, step.inputs[0], step.inputs[1], step.output());
      if (step.needs(1)) parts[1] = F::right(g, step.inputs[0], step.inputs[1], step.output());
    }
    return parts;
  }

 private:
  template <class T>
  static void scalar_loop(Index count, void* output, const void* const* inputs) {
    using Result = std::conditional_t<is_test<F>, bool, T>;
    const auto in = [&](int input, Index i) { return static_cast<const T*>(inputs[input])[i]; };
    for (Index i = 0; i < count; ++i) {
      if constexpr (requires { F::value(T{}); }) {
        static_cast<Result*>(output)[i] = static_cast<Result>(F::value(in(0, i)));
      } else {
        static_cast<Result*>(output)[i] = static_cast<Result>(F::value(in(0, i), in(1, i)));
      }
    }
  }
};

template <class F>
Tensor elementwise(const Tensor& x) {
  return call_one(the_op<Elementwise<F>>(), cast(x, Elementwise<F>::operand_dtype(x.dtype())));
}

template <class F>
Tensor elementwise(const Operand& a, const Operand& b) {
  const DType dtype = Elementwise<F>::operand_dtype(common_dtype(a, b));
  return call_one(the_op<Elementwise<F>>(), a.as(dtype), b.as(dtype));
}

}  // namespace reel
