// An ODE made ready for solving: its right side recorded, and one step of its method compiled.
// States, times and sums are float64 here, whatever precision f itself works in.
#pragma once

#include <reel/engine/compile/program.hpp>
#include <reel/nn/physics/ode/solve.hpp>

namespace reel::nn::ode {

using Positions = std::vector<std::size_t>;

struct System {
  System(const ParametricField& f, const Shape& shape, const Tensors& parameters,
         OdeOptions options);

  // Calls f's ops again. The user's function is not kept, so what it captured may be gone.
  Tensor field(const Tensor& t, const Tensor& y, const Tensors& parameters) const;

  // (t, h, y, a seed for each stage, parameters) -> the gradients of y and of the `wanted` ones.
  compiler::Program pull_back_program(const Positions& wanted) const;

  Index size() const { return state.shape.elements(); }
  Index stage_count() const { return std::ssize(options.method.b); }

  OdeOptions options;
  Type state;
  Types parameter_types;
  compiler::Graph recorded;
  compiler::Program slope;  // (t, y, parameters) -> f
  compiler::Program step;   // (t, h, y, f, parameters) -> the next y, the next f, each stage

 private:
  Types input_types(Index scalars, Index states) const;
  compiler::Graph record_step() const;
};

// A program with an arena of its own, and the addresses of its inputs and then its outputs.
class Call {
 public:
  explicit Call(const compiler::Program& program);

  void add(double* first, Index count = 1, Index stride = 0);  // `count` operands, `stride` apart
  void add(Views operands);
  void run();

 private:
  const compiler::Plan& plan_;
  std::shared_ptr<void> arena_;
  std::vector<void*> data_;  // ends with the arena
};

}  // namespace reel::nn::ode
