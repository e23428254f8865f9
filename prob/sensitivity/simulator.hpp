// The thing under study: one number as a function of a vector of inputs.
//
//   Simulator exact([](const Tensor& x) { return sum(x * x); });
//   Simulator black_box([](std::span<const double> x) { return run_my_code(x[0], x[1]); });
//
// A run fails if it gives NaN or infinity, or throws a NumericalError. Its result is then NaN.
#pragma once

#include <functional>
#include <reel/engine/tensor.hpp>
#include <span>

namespace reel::prob {

struct SimulatorOptions {
  bool batched = false;      // the tensor function takes [runs, inputs] and gives [runs]
  bool thread_safe = false;  // so runs may go on several threads at once
};

class Simulator {
 public:
  using TensorFunction = std::function<Tensor(const Tensor&)>;
  using BlackBox = std::function<double(std::span<const double>)>;

  template <class Function>
    requires std::is_invocable_r_v<Tensor, Function&, const Tensor&>
  Simulator(Function function, SimulatorOptions options = {})
      : function_(std::move(function)), options_(options) {}

  template <class Function>
    requires std::is_invocable_r_v<double, Function&, std::span<const double>>
  Simulator(Function black_box, SimulatorOptions options = {})
      : black_box_(std::move(black_box)), options_(options) {}

  // One run, at [inputs]. For a tensor function it lands on the tape, and nothing is caught.
  Tensor operator()(const Tensor& point) const;

  // [runs] from [runs, inputs]. A tensor function is compiled if there are many.
  Tensor run(const Tensor& points) const;

  // For a driver that makes many runs one by one: as `run`, with the function compiled once. It
  // must not outlive the simulator.
  BlackBox runner() const;

  bool is_differentiable() const { return function_ != nullptr; }

  // Runs so far, by this simulator and its copies.
  Index evaluations() const { return *evaluations_; }

 private:
  BlackBox on_numbers(bool compiled) const;
  Tensor run_singly(const Tensor& points) const;

  TensorFunction function_;
  BlackBox black_box_;
  SimulatorOptions options_;
  std::shared_ptr<Index> evaluations_ = std::make_shared<Index>(0);
};

// The positions of the runs that did not fail, for `gather`.
Tensor successful_runs(const Tensor& outputs);

struct SuccessfulRuns {
  Tensor points, outputs;
  Index failed = 0;
};

// It throws a NumericalError if fewer than `least` are left.
SuccessfulRuns without_failures(std::string_view operation, const Tensor& points,
                                const Tensor& outputs, Index least);

void check_one_per_run(std::string_view operation, const Tensor& outputs, Index runs);

}  // namespace reel::prob
