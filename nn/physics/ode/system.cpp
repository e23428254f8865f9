#include <algorithm>
#include <reel/engine/compile/record.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>
#include <reel/nn/physics/ode/system.hpp>

namespace reel::nn::ode {
namespace {

Types types_of(const Tensors& tensors) {
  Types types;
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

Tensors from(const Tensors& tensors, Index first) {
  return {tensors.begin() + first, tensors.end()};
}

// Then the last stage is the slope that the next step starts with.
bool ends_with_next_slope(const Tableau& method) {
  return !method.is_implicit() && method.c.back() == 1 && method.b.back() == 0 &&
         std::ranges::equal(method.a.back(), std::span(method.b).first(method.b.size() - 1));
}

}  // namespace

// Captures are refused, since a captured tensor would silently get no gradient.
System::System(const ParametricField& f, const Shape& shape, const Tensors& parameters,
               OdeOptions options)
    : options(std::move(options)),
      state{DType::float64, shape},
      parameter_types(types_of(parameters)),
      recorded(
          compiler::record([&](const Tensors& in) { return Tensors{f(in[0], in[1], from(in, 2))}; },
                           input_types(1, 1), /*allow_captures=*/false)),
      slope(recorded),
      step(record_step()) {}

Types System::input_types(Index scalars, Index states) const {
  Types types(scalars);
  types.insert(types.end(), states, state);
  types.insert(types.end(), parameter_types.begin(), parameter_types.end());
  return types;
}

Tensor System::field(const Tensor& t, const Tensor& y, const Tensors& parameters) const {
  Tensors values;
  for (const compiler::Value& value : recorded.values) {
    const Tensor& constant = value.constant;  // copied, so as to belong to the open recording
    values.push_back(constant.defined() ? copy_of(constant.contents().view, constant.dtype())
                                        : Tensor{});
  }
  for (std::size_t i = 0; i < recorded.inputs.size(); ++i) {
    values[recorded.inputs[i]] = i == 0 ? t : i == 1 ? y : parameters[i - 2];
  }
  for (const compiler::Step& made : recorded.steps) {
    Tensors inputs;
    for (int input : made.inputs) inputs.push_back(values[input]);
    const Tensors outputs = call(made.op, std::move(inputs));
    for (std::size_t i = 0; i < outputs.size(); ++i) values[made.outputs[i]] = outputs[i];
  }
  return values[recorded.outputs[0]];
}

compiler::Graph System::record_step() const {
  const Tableau& method = options.method;
  const auto one_step = [&](const Tensors& in) {
    const auto& [t, h, y, first_slope] = std::tie(in[0], in[1], in[2], in[3]);
    const auto f = [&](const Tensor& time, const Tensor& at) {
      return field(time, at, from(in, 4));
    };
    Tensors k = stages(method, f, t, h, y, first_slope);
    const Tensor next = advance(y, h, method.b, k);
    k.insert(k.begin(), {next, ends_with_next_slope(method) ? k.back() : f(t + h, next)});
    return k;
  };
  return compiler::record(one_step, input_types(2, 2), false);
}

compiler::Program System::pull_back_program(const Positions& wanted) const {
  const auto pull_back = [&](const Tensors& in) {
    const auto& [t, h] = std::tie(in[0], in[1]);
    const Tensors seeds(in.begin() + 3, in.begin() + 3 + stage_count());
    Tensors parameters = from(in, 3 + stage_count());
    Tape tape;
    const Tensor y = tape.watch(in[2]);
    Tensors watched{y};
    for (std::size_t i : wanted) watched.push_back(parameters[i] = tape.watch(parameters[i]));
    const auto f = [&](const Tensor& time, const Tensor& at) {
      return field(time, at, parameters);
    };
    Tensors gradients = tape.pull_back(stages(options.method, f, t, h, y, f(t, y)), seeds, watched);
    for (Tensor& gradient : gradients) gradient = cast(gradient, DType::float64);
    return gradients;
  };
  return compiler::Program(compiler::record(pull_back, input_types(2, 1 + stage_count()), false));
}

Call::Call(const compiler::Program& program)
    : plan_(program.plan()), arena_(kernels::allocate_storage(plan_.arena_bytes())) {
  data_.reserve(program.graph().inputs.size() + program.graph().outputs.size() + 1);
  data_.push_back(arena_.get());
}

void Call::add(double* first, Index count, Index stride) {
  for (Index i = 0; i < count; ++i) data_.insert(data_.end() - 1, first + i * stride);
}

void Call::add(Views operands) {
  for (const View& operand : operands) data_.insert(data_.end() - 1, operand.data);
}

void Call::run() { plan_.replay(data_.data()); }

}  // namespace reel::nn::ode
