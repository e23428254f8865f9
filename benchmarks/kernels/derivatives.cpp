// A whole Jacobian, [outputs, inputs], in three ways: a row at a time or a column at a time.
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>

namespace reel::bench {
namespace {

Tensors unit_vectors(Index size) {
  Tensors units;
  for (Index i = 0; i < size; ++i) units.push_back(pad(ones({1}), 0, i, size - i - 1));
  return units;
}

struct Problem {
  std::function<Tensor(const Tensor&)> f;
  Tensor x;
  Tensor exact;  // the Jacobian, from its formula
  Tensors output_units = unit_vectors(exact.shape(0));
  Tensors input_units = unit_vectors(exact.shape(1));
};

Tensor reverse_mode(const Problem& p) {
  Tensors rows;
  for (const Tensor& unit : p.output_units) rows.push_back(vjp(p.f, p.x, unit).derivative);
  return stack(rows);
}

Tensor forward_mode(const Problem& p) {
  Tensors columns;
  for (const Tensor& unit : p.input_units) columns.push_back(jvp(p.f, p.x, unit).derivative);
  return transpose(stack(columns));
}

// The formula's error grows like h^2 and rounding's like epsilon / h, so h = epsilon^(1/3) is best.
Tensor central_differences(const Problem& p) {
  constexpr double h = 6e-6;
  Tensors columns;
  for (const Tensor& unit : p.input_units) {
    const Tensor step = h * unit;
    columns.push_back(p.f(p.x + step) - p.f(p.x - step));
  }
  return transpose(stack(columns)) / (2 * h);
}

// Like a loss: f(x) = log sum exp x, whose gradient is softmax x.
Problem many_inputs(Index count) {
  const Tensor x = uniform(1, {count}, DType::float64);
  return {[](const Tensor& at) { return log(sum(exp(at), 0, Keep::axes)); }, x,
          unsqueeze(softmax(x), 0)};
}

// Like a simulation with one parameter: f(x) = sin(w x), whose slopes are w cos(w x).
Problem many_outputs(Index count) {
  const Tensor w = uniform(2, {count}, DType::float64);
  const Tensor x = tensor({0.7});
  return {[w](const Tensor& at) { return sin(w * at); }, x, unsqueeze(w * cos(w * x), 1)};
}

void measure(Bench& bench, Problem (*make)(Index), Results& costs, Results* errors = nullptr) {
  for (Index count = 4; count <= (quick ? 64 : 1024); count *= 4) {
    const Problem problem = make(count);
    const double evaluation = seconds_per_call([&] { problem.f(problem.x); });
    const auto check_and_time = [&](const std::string& name, auto jacobian, double tolerance) {
      const double error = relative_error(jacobian(problem), problem.exact);
      bench.agree(fmt::format("{} with {} {}", name, count, costs.row_heading), error, tolerance);
      if (errors != nullptr) errors->set(count, name, error);
      costs.set(count, name, seconds_per_call([&] { jacobian(problem); }) / evaluation);
    };
    check_and_time("reverse", reverse_mode, 1e-13);
    check_and_time("forward", forward_mode, 1e-13);
    check_and_time("differences", central_differences, 1e-6);
  }
  bench.table(costs);
}

}  // namespace

void compare_derivatives(Bench& bench) {
  bench.explain(
      "A backward sweep gives the derivatives of one output with respect to every input, for a few "
      "times the cost of the function. Forward mode gives those of every output with respect to "
      "one input. So reverse mode wins for a loss with many parameters, and forward mode for few "
      "inputs and many outputs. Reel gets forward mode by sweeping the backward sweep, which costs "
      "a few times more than a single sweep. Central differences take two evaluations for each "
      "input and record no tape, but subtracting nearly equal numbers loses a third of the digits "
      "or more. All run eagerly here, in float64 on one thread.");
  const OneThread one_thread;
  Results inputs{"cost_by_inputs", "Cost with one output", "evaluations of f", "inputs"};
  Results outputs{"cost_by_outputs", "Cost with one input", "evaluations of f", "outputs"};
  Results errors{"relative_error", "Error with one output", "relative", "inputs"};
  measure(bench, many_inputs, inputs, &errors);
  measure(bench, many_outputs, outputs);
  bench.table(errors);
  bench.report.grid(3);
  bench.lines(inputs);
  bench.lines(outputs);
  bench.lines(errors);
}

}  // namespace reel::bench
