// The op of a solve, and its derivatives. Its inputs are y0, the times and the parameters.
#include <cmath>
#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/physics/ode/reverse.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>

namespace reel::nn {
namespace ode {
namespace {

using SystemPointer = std::shared_ptr<const System>;

Tensors parameters_among(const Tensors& inputs, const System& system) {
  return {inputs.begin() + 2, inputs.begin() + 2 + std::ssize(system.parameter_types)};
}

// y and the wanted parameters: what a derivative is taken by.
Tensors variables(const Tensor& y, const Tensors& parameters, const Positions& wanted) {
  Tensors found{y};
  for (std::size_t i : wanted) found.push_back(parameters[i]);
  return found;
}

// f as a function of those alone.
auto field_of_variables(const System& system, const Tensor& t, const Tensors& parameters,
                        const Positions& wanted) {
  return [&](const Tensors& at) {
    Tensors changed = parameters;
    for (std::size_t i = 0; i < wanted.size(); ++i) changed[wanted[i]] = at[1 + i];
    return system.field(t, at[0], changed);
  };
}

double* as_doubles(const View& opaque) { return static_cast<double*>(opaque.data); }

// Outputs: the states, the counts of steps, and the trail, which is opaque and so typed as int64.
class Solve final : public Op {
 public:
  explicit Solve(SystemPointer system) : system_(std::move(system)) {}
  std::string_view name() const override { return "solve_ode"; }

  Types shape_rule(const Tensors& inputs) const override {
    return {{DType::float64, inputs[0].shape().inserted(0, inputs[1].size())},
            {DType::int64, {}},
            {DType::int64, {}},
            {DType::int64, {trail_length(*system_)}}};
  }
  void run(Views inputs, Views outputs) const override {
    const Problem problem(inputs);
    Stepper stepper(*system_, problem);
    Trail trail = trail_in(as_doubles(outputs[3]), *system_);
    stepper.solve(outputs[0].as<double>(), trail);
    *outputs[1].as<Index>() = trail.steps();
    *outputs[2].as<Index>() = stepper.rejected();
  }
  Tensors backward(const Backward& step) const override;

 private:
  SystemPointer system_;
};

OpPointer solve_op(const ParametricField& f, const Shape& shape, const Tensors& parameters,
                   const OdeOptions& options) {
  return std::make_shared<Solve>(std::make_shared<System>(f, shape, parameters, options));
}

Tensors call_solve(const OpPointer& op, const Tensor& y0, const Tensor& times, Tensors parameters) {
  parameters.insert(parameters.begin(), {y0, times});
  return call(op, std::move(parameters));
}

// J v, for J = d(states)/d(variables): solves for y together with its tangent, whose slope is the
// derivative of f along (tangent, v).
Tensor tangent_states(const System& system, const Tensors& inputs, const Positions& wanted,
                      const Tensors& direction) {
  Tensors operands = parameters_among(inputs, system);
  const Index count = std::ssize(operands);
  operands.insert(operands.end(), direction.begin() + 1, direction.end());
  const auto joint = [&](const Tensor& t, const Tensor& pair, const Tensors& all) {
    const Tensors parameters(all.begin(), all.begin() + count);
    Tensors tangent{select(pair, 0, 1)};
    tangent.insert(tangent.end(), all.begin() + count, all.end());
    const auto [slope, change] = jvp(field_of_variables(system, t, parameters, wanted),
                                     variables(select(pair, 0, 0), parameters, wanted), tangent);
    return stack({slope, change});
  };
  const Tensor start = stack({inputs[0], direction[0]});
  const OpPointer op = solve_op(joint, start.shape(), operands, system.options);
  return select(call_solve(op, start, inputs[1], operands)[0], 1, 1);
}

// J' seed, as one vector. Its inputs are those of the solve, the seed and the trail.
class SolveGradient final : public Op {
 public:
  SolveGradient(SystemPointer system, Positions wanted)
      : system_(std::move(system)),
        wanted_(std::move(wanted)),
        program_(system_->pull_back_program(wanted_)) {}
  std::string_view name() const override { return "solve_ode_gradient"; }

  Types shape_rule(const Tensors& inputs) const override {
    Index count = system_->size();
    for (std::size_t i : wanted_) count += inputs[2 + i].size();
    return {{DType::float64, {count}}};
  }
  void run(Views inputs, Views outputs) const override {
    const std::size_t seed = inputs.size() - 2;
    pull_back_steps(*system_, program_, Problem(inputs.first(seed)),
                    trail_in(as_doubles(inputs.back()), *system_), inputs[seed].as<double>(),
                    std::span(outputs[0].as<double>(), outputs[0].shape[0]));
  }

  // v . J' seed = seed . J v, so both derivatives come from a solve for the tangent J v.
  Tensors backward(const Backward& step) const override {
    const std::size_t seed = step.inputs.size() - 2;
    const Tensors direction =
        split_like(step.gradient(),
                   variables(step.inputs[0], parameters_among(step.inputs, *system_), wanted_));
    Tape tape;
    Tensors inputs = step.inputs;
    Tensors watched;
    for (std::size_t i = 0; i < seed; ++i) {
      if (step.needs(i)) watched.push_back(inputs[i] = tape.watch(inputs[i]));
    }
    Tensors parts(inputs.size());
    parts[seed] = tangent_states(*system_, inputs, wanted_, direction);
    if (watched.empty()) return parts;
    const Tensors gradients = tape.pull_back({parts[seed]}, {inputs[seed]}, watched);
    for (std::size_t i = 0, next = 0; i < seed; ++i) {
      if (step.needs(i)) parts[i] = gradients[next++];
    }
    return parts;
  }

 private:
  SystemPointer system_;
  Positions wanted_;
  compiler::Program program_;
};

// The same vector by the continuous adjoint (Pontryagin; Chen and others, 2018). From each time to
// the one before, a' = -a df/dy and g' = -a df/dp are solved backwards, together with y itself.
Tensor adjoint_gradient(const System& system, const Backward& step, const Positions& wanted) {
  const Tensors parameters = parameters_among(step.inputs, system);
  Tensors parts = variables(step.inputs[0], parameters, wanted);
  for (Tensor& part : parts) part = zeros(part.shape());
  const Index size = system.size();
  const auto joint = [&](const Tensor& t, const Tensor& all, const Tensors& values) {
    const Tensor y = reshape(slice(all, 0, 0, size), system.state.shape);
    const Tensor a = reshape(slice(all, 0, size, 2 * size), system.state.shape);
    const auto [slope, pulled] =
        vjp(field_of_variables(system, t, values, wanted), variables(y, values, wanted), a);
    return join({slope, -join(pulled)});
  };
  Tensor gradient = join(parts);
  const OpPointer op = solve_op(joint, {size + gradient.size()}, parameters, system.options);

  // Seeds are scaled to 1, so that the absolute tolerance means the same for any loss.
  const Tensor largest = stop_gradient(max(abs(step.gradient())));
  const Tensor scale = where(largest > 0, largest, 1);
  const Tensor backwards = flip(step.inputs[1]);
  for (Index count = backwards.size(), i = count - 1;; --i) {
    gradient += pad(flatten(select(step.gradient(), 0, i)) / scale, 0, 0, gradient.size() - size);
    if (i == 0) return gradient * scale;
    const Tensor start = join({select(step.output(), 0, i), gradient});
    const Tensor interval = slice(backwards, 0, count - 1 - i, count + 1 - i);
    gradient = slice(select(call_solve(op, start, interval, parameters)[0], 0, 1), 0, size, to_end);
  }
}

// Moving a time moves its state along f. Moving the start is like moving y0 against f.
Tensor time_gradient(const System& system, const Backward& step, const Tensor& y0_gradient) {
  const Tensors parameters = parameters_among(step.inputs, system);
  Tensors parts;
  for (Index i = 0; i < step.inputs[1].size(); ++i) {
    const Tensor seed = select(step.gradient(), 0, i);
    const Tensor slope =
        system.field(select(step.inputs[1], 0, i), select(step.output(), 0, i), parameters);
    parts.push_back(sum((i == 0 ? seed - y0_gradient : seed) * slope));
  }
  return stack(parts);
}

Tensors Solve::backward(const Backward& step) const {
  Positions wanted;
  for (std::size_t i = 2; i < step.inputs.size(); ++i) {
    if (step.needs(i)) wanted.push_back(i - 2);
  }
  Tensors operands = step.inputs;
  operands.insert(operands.end(), {step.gradient(), step.outputs[3]});
  const Tensor joined = system_->options.gradient == OdeGradient::adjoint
                            ? adjoint_gradient(*system_, step, wanted)
                            : call(std::make_shared<SolveGradient>(system_, wanted), operands)[0];
  const Tensors gradients = split_like(
      joined, variables(step.inputs[0], parameters_among(step.inputs, *system_), wanted));

  Tensors parts(step.inputs.size());
  parts[0] = gradients[0];
  if (step.needs(1)) parts[1] = time_gradient(*system_, step, gradients[0]);
  for (std::size_t i = 0; i < wanted.size(); ++i) parts[2 + wanted[i]] = gradients[1 + i];
  return parts;
}

void check_options(const OdeOptions& options) {
  check_tableau(options.method);
  if (options.fixed_step == 0 && options.method.error.empty()) {
    fail("solve_ode", "this method has no error estimate to choose steps by. Set fixed_step.");
  }
  const bool reachable =
      options.relative_tolerance >= 1e-15 && options.absolute_tolerance.value_or(1) > 0;
  if (!reachable) {
    fail("solve_ode", "needs a relative tolerance of at least 1e-15, and a positive absolute one.");
  }
  const bool positive = options.fixed_step >= 0 && options.first_step >= 0 && options.max_step > 0;
  if (!positive || options.max_steps < 1) {
    fail("solve_ode", "needs positive step lengths, even if the times fall, and max_steps >= 1.");
  }
  if (options.checkpoints < 0 || options.checkpoints == 1) {
    fail("solve_ode", "needs at least 2 checkpoints, got {}.", options.checkpoints);
  }
}

}  // namespace
}  // namespace ode

OdeSolution solve_ode_on_leaves(const ParametricField& f, const Tensor& y0, const Tensor& times,
                                const Tensors& parameters, const OdeOptions& options) {
  ode::check_options(options);
  const DType dtype = y0.dtype();
  if (!is_floating(dtype) || y0.size() == 0 || times.rank() != 1 || times.size() == 0) {
    fail("solve_ode", "needs floats for y0 and a vector of times, got {} and {}.", y0.type(),
         times.type());
  }
  const auto in_float64 = [&](const Tensor& t, const Tensor& y, const Tensors& values) {
    return as_slope_of(y, f(cast(t, dtype), cast(y, dtype), values));
  };
  const Tensors outputs =
      ode::call_solve(ode::solve_op(in_float64, y0.shape(), parameters, options),
                      cast(y0, DType::float64), cast(times, DType::float64), parameters);
  return {cast(outputs[0], dtype), outputs[1], outputs[2]};
}

}  // namespace reel::nn
