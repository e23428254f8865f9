#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/subsets.hpp>
#include <reel/prob/sensitivity/simulator.hpp>

namespace reel::prob {
namespace {

constexpr Index worth_compiling = 16;  // runs

Tensor one_per_run(const Tensor& outputs, Index runs) {
  check_one_per_run("Simulator", outputs, runs);
  return reshape(outputs, {runs});
}

Tensor one_number(const Tensor& output) { return squeeze(one_per_run(output, 1), 0); }

double attempt(const Simulator::BlackBox& box, std::span<const double> point) {
  try {
    const double output = box(point);
    return std::isfinite(output) ? output : NAN;
  } catch (const NumericalError&) {
    return NAN;
  }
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
  if (!function_ || !options_.batched) return run_singly(rows);
  try {
    const Tensor outputs = one_per_run(function_(rows), rows.shape(0));
    return where(is_finite(outputs), outputs, NAN);
  } catch (const NumericalError&) {
    return run_singly(rows);  // to find which of them fail
  }
}

Simulator::BlackBox Simulator::runner() const {
  return [box = on_numbers(true), count = evaluations_](std::span<const double> point) {
    ++*count;
    return attempt(box, point);
  };
}

Simulator::BlackBox Simulator::on_numbers(bool compiled) const {
  if (black_box_) return std::cref(black_box_);
  const TensorFunction function = compiled ? TensorFunction(compile_closure(function_)) : function_;
  return [function, batched = options_.batched](std::span<const double> x) {
    const std::vector numbers(x.begin(), x.end());
    const Tensor output = function(batched ? tensor(numbers, {1, std::ssize(x)}) : tensor(numbers));
    check_one_per_run("Simulator", output, 1);
    return output.item();
  };
}

Tensor Simulator::run_singly(const Tensor& points) const {
  const Index runs = points.shape(0), inputs = points.shape(1);
  const std::vector<double> numbers = points.to_vector();
  std::vector<double> outputs(runs);
  const int workers = options_.thread_safe ? thread_count() : 1;
  std::vector<BlackBox> boxes(workers);  // each worker replays a plan of its own
  for (BlackBox& box : boxes) box = on_numbers(runs >= worth_compiling);
  const auto make_run = [&](Index run, int worker) {
    outputs[run] = attempt(boxes[worker], std::span(numbers).subspan(run * inputs, inputs));
  };
  if (workers > 1) {
    kernels::parallel_for(runs, workers, make_run);
  } else {
    for (Index run = 0; run < runs; ++run) make_run(run, 0);
  }
  return tensor(outputs);
}

void check_one_per_run(std::string_view operation, const Tensor& outputs, Index runs) {
  if (outputs.size() != runs)
    fail(operation, "needs one number for each of {} runs, got shape {}.", runs, outputs.shape());
}

Tensor successful_runs(const Tensor& outputs) { return positions_where(is_finite(outputs)); }

SuccessfulRuns without_failures(std::string_view operation, const Tensor& points,
                                const Tensor& outputs, Index least) {
  const Tensor rows = as_rows(operation, points), kept = successful_runs(outputs);
  check_one_per_run(operation, outputs, rows.shape(0));
  if (kept.size() < least) {
    fail<NumericalError>(operation, "needs {} runs that did not fail, got {} of {}.", least,
                         kept.size(), outputs.size());
  }
  return {gather(rows, kept), gather(flatten(outputs), kept), outputs.size() - kept.size()};
}

}  // namespace reel::prob
