#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/implicit.hpp>
#include <reel/linalg/newton.hpp>

namespace reel::linalg {
namespace {

Tensors after_first(const Tensors& list) { return {list.begin() + 1, list.end()}; }

Tensors with_first(const Tensor& first, Tensors rest) {
  rest.insert(rest.begin(), first);
  return rest;
}

// The function (v, {x, arguments...}) -> F_x v, or its transpose.
VectorFunction linearised(const VectorFunction& f, bool transposed) {
  return [f, transposed](const Tensor& v, const Tensors& at) {
    return (transposed ? vjp(f, at[0], v, after_first(at)) : jvp(f, at[0], v, after_first(at)))
        .derivative;
  };
}

using CompiledFunction = Compiled<Tensor(const Tensor&, const Tensors&)>;

// The matrix of a function that is linear in its first argument.
Operator operator_of(const CompiledFunction& f, const Tensors& arguments) {
  const auto nearby = [&f, arguments](const Tensor& v) {
    Tensors moved;
    for (const Tensor& argument : arguments) moved.push_back(jittered(argument, Operator::jitter));
    return f(v, moved);
  };
  return {[&f, arguments](const Tensor& v) { return f(v, arguments); }, nearby};
}

// An op whose output x solves F(x, arguments) = b. Its inputs are one vector, which is b or a place
// to start, and then the arguments.
class Implicit : public Op {
 public:
  Implicit(VectorFunction f, bool symmetric) : f_(std::move(f)), symmetric_(symmetric) {}

  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  void run(Views inputs, Views outputs) const override {
    const Untaped untaped;
    Tensors copies;
    for (const View& input : inputs) copies.push_back(copy_of(input, input.dtype));
    const Tensor solution = search(copies[0], after_first(copies));
    kernels::copy(solution.contents().view, outputs[0]);
  }

  // F_x dx = db - F_p dp. So the gradient of b is y = inverse(F_x') g, and that of p is -F_p' y.
  Tensors backward(const Backward& step) const override;

 protected:
  virtual Tensor search(const Tensor& first, const Tensors& arguments) const = 0;
  virtual bool first_is_right_side() const { return false; }

  VectorFunction f_;
  bool symmetric_;
  CompiledFunction compiled_ = compile_closure(f_);
};

// F is linear in x. As its rule needs only another of its kind, derivatives nest.
class LinearSolve final : public Implicit {
 public:
  using Implicit::Implicit;
  std::string_view name() const override { return "implicit_solve"; }

 private:
  bool first_is_right_side() const override { return true; }
  Tensor search(const Tensor& b, const Tensors& arguments) const override {
    return solve_by_products(operator_of(compiled_, arguments), b, symmetric_);
  }
};

// With an energy, F is its gradient, and so F_x is symmetric.
class Newton final : public Implicit {
 public:
  Newton(const VectorFunction& f, const VectorFunction& energy, NewtonOptions options)
      : Implicit(f, energy != nullptr), energy_(compile_closure(energy)), options_(options) {}
  std::string_view name() const override { return symmetric_ ? "find_minimum" : "find_root"; }

 private:
  Tensor search(const Tensor& start, const Tensors& arguments) const override {
    const Map f = [&](const Tensor& x) { return compiled_(x, arguments); };
    const Linearisation slope = [&](const Tensor& x) {
      return operator_of(slope_, with_first(x, arguments));
    };
    if (!symmetric_) return newton_root(f, slope, start, options_);
    const Map energy = [&](const Tensor& x) { return energy_(x, arguments); };
    return newton_minimum(energy, f, slope, start, options_);
  }

  CompiledFunction energy_;
  CompiledFunction slope_ = compile_closure(linearised(f_, symmetric_));
  NewtonOptions options_;
};

Tensors Implicit::backward(const Backward& step) const {
  const Tensor& x = step.output();
  Tensors arguments = after_first(step.inputs);
  const Tensor y = call(std::make_shared<LinearSolve>(linearised(f_, true), symmetric_),
                        with_first(step.gradient(), with_first(x, arguments)))[0];
  Tape tape;
  Tensors watched;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (step.needs(i + 1)) watched.push_back(arguments[i] = tape.watch(arguments[i]));
  }
  const Tensors found = tape.pull_back({f_(x, arguments)}, {-y}, watched, After::close);
  Tensors parts{first_is_right_side() ? y : Tensor{}};
  for (std::size_t i = 0, next = 0; i < arguments.size(); ++i) {
    parts.push_back(step.needs(i + 1) ? found[next++] : Tensor{});
  }
  return parts;
}

void check_start(std::string_view operation, const Tensor& start) {
  if (start.size() == 0) fail(operation, "the start has no float tensor to adjust.");
}

}  // namespace

Tensor root_vector(const VectorFunction& residual, const Tensor& start, const Tensors& arguments,
                   NewtonOptions options) {
  check_start("find_root", start);
  const auto checked = [residual](const Tensor& x, const Tensors& at) {
    const Tensor value = residual(x, at);
    if (value.size() != x.size()) {
      fail("find_root", "needs one equation for each of {} unknowns, got {}.", x.size(),
           value.size());
    }
    return cast(value, x.dtype());
  };
  return call(std::make_shared<Newton>(checked, nullptr, options), with_first(start, arguments))[0];
}

Tensor minimum_vector(const VectorFunction& energy, const Tensor& start, const Tensors& arguments,
                      NewtonOptions options) {
  check_start("find_minimum", start);
  const auto gradient = [energy](const Tensor& x, const Tensors& at) {
    return grad(energy, x, at);
  };
  return call(std::make_shared<Newton>(gradient, energy, options), with_first(start, arguments))[0];
}

}  // namespace reel::linalg
