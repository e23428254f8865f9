// What the workloads share: their registry, their inputs and their stopwatch. Each file in
// workloads/ is written with the public API, as a user would write it, and is defined in
// peers/README.md.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <reel/benchmarks/work.hpp>
#include <reel/nn/layers/linear.hpp>
#include <string>

namespace reel::bench {

// A workload's keys, such as width=20.
struct Settings {
  std::map<std::string, std::string> values;
  Index operator[](const std::string& key) const { return std::stoll(values.at(key)); }
};

struct Measurement {
  double seconds = 0;                      // for one unit of work, in steady state
  double first_seconds = 0;                // for the first, with recording and planning
  double check = 0;                        // a result that any correct program must also get
  std::optional<double> planning_seconds;  // recording and planning alone, if there are any
  std::optional<Work> work;                // in one unit
  std::map<std::string, double> extras;
};

struct Workload {
  std::string name;
  std::string summary;
  Settings defaults;
  Settings large;  // what variant=large changes
  Measurement (*measure)(const Settings&);
};

std::map<std::string, Workload>& workloads();
bool add_workload(const Workload& workload);

// Inputs come from splitmix64, so that programs in any language can make the same ones.
Tensor uniform(std::uint64_t stream, const Shape& shape, DType dtype = DType::float32);  // [-1, 1)
Tensor choices(std::uint64_t stream, Index count, Index bound);
nn::Linear layer(std::uint64_t number, Index inputs, Index outputs);
nn::Mlp network(const std::vector<Index>& widths, nn::Activation activation);

double seconds_for(const std::function<void()>& work);

// The median time of a call, over blocks of at least 40 ms, for 1.5 s.
double steady_seconds(const std::function<void()>& work);

// The check is what the first call returns.
Measurement measure_call(const std::function<double()>& call);

// `step` returns a loss. The check is the loss after 10 updates.
Measurement measure_updates(const std::function<Tensor()>& step);

// The same for a compiled step, which is then recorded again to time that and to count its work.
template <class Step, class... Arguments>
Measurement measure_training(const Step& step, Arguments&... arguments) {
  Measurement measurement = measure_updates([&] { return step(arguments...); });
  CompileOptions options = step.options();
  options.on_pass = [&](std::string_view pass, const compiler::Graph& graph) {
    if (pass == "fuse") measurement.work = work_of(graph);
  };
  std::shared_ptr<const void> kept;  // so that freeing it is not timed
  measurement.planning_seconds = seconds_for([&] { kept = step.record(options, arguments...); });
  return measurement;
}

}  // namespace reel::bench
