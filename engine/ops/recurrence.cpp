#include <reel/engine/error.hpp>
#include <reel/engine/ops/arithmetic.hpp>
#include <reel/engine/ops/assemble.hpp>
#include <reel/engine/ops/floats.hpp>
#include <reel/engine/ops/recurrence.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel {
namespace {

// h solves a bidiagonal system (I - A) h = b, with a below the diagonal. The gradient of b solves
// the transposed one, which is the same recurrence backwards: y[t] = a[t + 1] y[t + 1] + g[t].
template <bool Reversed>
struct Recurrence final : Op {
  std::string_view name() const override { return Reversed ? "reversed_recurrence" : "recurrence"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[1].type()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return splits_except(0, inputs, outputs);
  }

  void run(Views inputs, Views outputs) const override {
    if (outputs[0].dtype == DType::float32) return run_as<float>(inputs, outputs[0]);
    run_as<double>(inputs, outputs[0]);
  }

  // a[t] links time t to time t - 1, whichever way the recurrence runs.
  Tensors backward(const Backward& step) const override {
    const Tensor adjoint =
        call_one(the_op<Recurrence<!Reversed>>(), step.inputs[0], step.gradient());
    if (!step.needs(0)) return {Tensor{}, adjoint};
    const Tensor& early = Reversed ? adjoint : step.output();
    const Tensor& late = Reversed ? step.output() : adjoint;
    return {pad(slice(early, 0, 0, -1) * slice(late, 0, 1, to_end), 0, 1, 0), adjoint};
  }

  template <class T>
  static void run_as(Views inputs, const View& output) {
    const Index count = output.shape.elements();
    const Index width = count / output.shape[0];
    const T* a = inputs[0].as<T>();
    const T* b = inputs[1].as<T>();
    T* h = output.as<T>();
    T last = 0;  // with one series, this saves waiting for each store
    for (Index done = 0; done < count; ++done) {
      const Index i = Reversed ? count - 1 - done : done;
      const Index before = Reversed ? i + width : i - width;
      if (width > 1 && done >= width) last = h[before];
      h[i] = last = done < width ? b[i] : a[Reversed ? before : i] * last + b[i];
    }
  }
};

}  // namespace

Tensor linear_recurrence(const Operand& a, const Tensor& b) {
  const DType dtype = float_dtype(common_dtype(a, b));
  const Tensor factors = a.as(dtype);
  const Shape shape = broadcast_shapes("linear_recurrence", factors.shape(), b.shape());
  if (shape.rank() == 0) fail("linear_recurrence", "needs an axis for time, got single numbers.");
  Tensor terms = broadcast_to(cast(b, dtype), shape);
  if (shape[0] <= 1) return terms;
  return call_one(the_op<Recurrence<false>>(), broadcast_to(factors, shape), terms);
}

}  // namespace reel
