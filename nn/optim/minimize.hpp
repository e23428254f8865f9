// Quasi-Newton minimisation of a smooth function of any tree.
#pragma once

#include <reel/engine/compile/compile.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/optim/inverse_hessian.hpp>

namespace reel::nn {

enum class Method : std::uint8_t { lbfgs, broyden };

enum class Stop : std::uint8_t {
  converged,  // the gradient met the tolerance
  stalled,    // it did not, but no step lowers the value: rounding, a kink or a wall
  iteration_limit,
  interrupted,  // by the monitor
  bad_start,    // the value or the gradient is not finite at the start
};

struct MinimizeReport {
  Stop stop = Stop::iteration_limit;
  double value = 0;
  double gradient_norm = 0;  // its largest element
  Index iterations = 0;
  Index evaluations = 0;
  Index rejected = 0;        // evaluations that gave a NaN or a numerical error
  std::string eager_reason;  // why the function could not be compiled, if so

  bool converged() const { return stop == Stop::converged; }
};

std::string to_string(const MinimizeReport& report);

struct MinimizeOptions {
  Method method = Method::lbfgs;
  Index max_iterations = 1000;
  // On the gradient's largest element, relative to the first gradient's if that is below 1.
  double gradient_tolerance = 1e-6;
  // Called after each iteration; return false to stop.
  std::function<bool(const MinimizeReport&)> monitor;
  // In place of `method`: an estimate to use and update, such as one kept from an earlier run.
  InverseHessian* inverse_hessian = nullptr;
};

template <class Tree>
struct Minimum : MinimizeReport {
  Tree x;
};

// The core, on a float64 vector and a function that gives the value and the gradient.
using Objective = std::function<Differentiated<Tensor, Tensor>(const Tensor&)>;
Minimum<Tensor> minimize_vector(const Objective& objective, const Tensor& start,
                                const MinimizeOptions& options);

Tensor as_float64_vector(const Tensors& parameters);

// `f` takes a tree like `start` and returns one float. It may capture its data.
template <class Function, class Tree>
Minimum<Tree> minimize(const Function& f, const Tree& start, const MinimizeOptions& options = {}) {
  const auto objective = compile_closure([&](const Tensor& vector) {
    const auto [value, gradient] = value_and_grad(f, unflatten_parameters(vector, start));
    return Differentiated<Tensor, Tensor>{value, as_float64_vector(parameters(gradient))};
  });
  Minimum<Tensor> found = minimize_vector(objective, as_float64_vector(parameters(start)), options);
  found.eager_reason = objective.eager_reason();
  return {found, unflatten_parameters(found.x, start)};
}

}  // namespace reel::nn
