#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {
namespace {

constexpr Index worth_compiling = 16;  // runs

Tensor one_per_run(const Tensor& outputs, Index runs) {
  check_one_per_run("Simulator", outputs, runs);
  return reshape(outputs, {runs});
}

Tensor one_number(const Tensor& output) { return squeeze(one_per_run(output, 1), 0); }

Simulator::BlackBox on_numbers(Simulator::TensorFunction function, bool compiled) {
  if (compiled) function = compile_closure(function);
  return [function](std::span<const double> x) {
    const Tensor output = function(tensor(std::vector(x.begin(), x.end())));
    return (output.rank() == 0 ? output : one_number(output)).item();
  };
}

}  // namespace

Tensor Simulator::operator()(const Tensor& point) const {
  if (point.rank() != 1)
    fail("Simulator", "needs a vector of inputs, got shape {}. Use `run` for many.", point.shape());
  ++*evaluations_;
  if (black_box_) return scalar(black_box_(point.to_vector()));
  return one_number(function_(options_.batched ? unsqueeze(point, 0) : point));
}

Tensor Simulator::run(const Tensor& points) const {
  const Tensor rows = as_rows("Simulator", points);
  *evaluations_ += rows.shape(0);
  const Tensor outputs = function_ && options_.batched ? one_per_run(function_(rows), rows.shape(0))
                                                       : run_singly(rows);
  return where(is_finite(outputs), outputs, NAN);
}

Tensor Simulator::run_singly(const Tensor& points) const {
  const Index runs = points.shape(0), inputs = points.shape(1);
  const std::vector<double> numbers = points.to_vector();
  std::vector<double> outputs(runs, NAN);
  const int workers = options_.thread_safe ? thread_count() : 1;
  std::vector<BlackBox> boxes;  // each worker replays a plan of its own
  for (int worker = 0; function_ && worker < workers; ++worker)
    boxes.push_back(on_numbers(function_, runs >= worth_compiling));
  const auto attempt = [&](Index run, int worker) {
    const BlackBox& box = function_ ? boxes[worker] : black_box_;
    try {
      outputs[run] = box(std::span(numbers).subspan(run * inputs, inputs));
    } catch (const NumericalError&) {
      outputs[run] = NAN;
    }
  };
  if (workers > 1) {
    kernels::parallel_for(runs, workers, attempt);
  } else {
    for (Index run = 0; run < runs; ++run) attempt(run, 0);
  }
  return tensor(outputs);
}

void check_one_per_run(std::string_view operation, const Tensor& outputs, Index runs) {
  if (outputs.size() != runs)
    fail(operation, "needs one number for each of {} runs, got shape {}.", runs, outputs.shape());
}

Tensor successful_runs(const Tensor& outputs) {
  std::vector<Index> positions;
  for (Index run = 0; const double output : outputs.to_vector()) {
    if (std::isfinite(output)) positions.push_back(run);
    ++run;
  }
  return tensor(positions);
}

}  // namespace reel::prob
