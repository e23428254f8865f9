#include <fmt/format.h>

#include <algorithm>
#include <reel/benchmarks/ops/cases.hpp>
#include <reel/benchmarks/ops/sweep.hpp>
#include <reel/benchmarks/quick.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <sstream>

namespace reel::bench {
namespace {

constexpr std::array modes{"eager", "compiled", "gradient", "compiled_gradient"};

struct Timing {
  double check = 0;                  // the mean size of the result, which a peer must also get
  std::vector<double> microseconds;  // for the first few modes
};

const std::vector<Family>& families() {
  static const std::vector<Family> all = [] {
    std::vector<Family> joined = engine_families();
    std::ranges::move(library_families(), std::back_inserter(joined));
    return joined;
  }();
  return all;
}

// After a first call, the fastest of five blocks of about 0.3 ms, since other programs can only add
// time. Slow calls stop sooner, once they have had two turns and 10 ms.
double microseconds_for(const std::function<void()>& call) {
  call();
  double best = seconds_for(call);
  double spent = best;
  for (int block = 0; block < 4 && (block == 0 || spent < 0.01) && !quick; ++block) {
    const auto calls = static_cast<Index>(3e-4 / best) + 1;
    const double seconds = seconds_for([&] {
      for (Index i = 0; i < calls; ++i) call();
    });
    spent += seconds;
    best = std::min(best, seconds / static_cast<double>(calls));
  }
  return 1e6 * best;
}

Timing time_case(const Case& entry, const Tensors& inputs, Reach reach) {
  const Tensor result = entry.function(inputs);
  Timing timing{mean(abs(cast(result, DType::float64))).item(), {}};
  const auto time = [&](const auto& function, const auto&... arguments) {
    timing.microseconds.push_back(microseconds_for([&] { function(arguments...); }));
  };
  time(entry.function, inputs);
  if (reach >= Reach::compiled) time(compile_closure(entry.function), inputs);
  if (reach < Reach::gradient || !is_floating(result.dtype()) || parameters(inputs).empty()) {
    return timing;
  }
  const auto with_gradient = [&](const Tensors& at, const Tensor& seed) {
    const auto [value, gradients] = vjp(entry.function, at, seed);
    return std::pair{value, parameters(gradients)};
  };
  const Tensor seed = dense(ones_like(result));
  time(with_gradient, inputs, seed);
  time(compile_closure(with_gradient), inputs, seed);
  return timing;
}

void print(const Family& family, const Case& entry, const Type& type, const Timing& timing,
           bool as_json) {
  if (!as_json) {
    return fmt::print("{:<21} {:<24} {:>11.2f}\n", entry.name, to_string(type),
                      fmt::join(timing.microseconds, " "));
  }
  fmt::print(R"({{"family": "{}", "op": "{}", "operands": "{}", "shape": {}, "dtype": "{}", )",
             family.name, entry.name, entry.operands, to_string(type.shape), to_string(type.dtype));
  for (std::size_t i = 0; i < timing.microseconds.size(); ++i) {
    fmt::print(R"("{}": {:.4g}, )", modes[i], timing.microseconds[i]);
  }
  fmt::print("\"check\": {:.8g}}}\n", timing.check);
}

void sweep_type(const Family& family, const Type& type, const std::vector<std::string>& names,
                bool as_json) {
  const auto is_asked = [&](const std::string& name) { return std::ranges::count(names, name); };
  std::map<std::pair<std::string, std::size_t>, Tensor> made;  // by name and position
  for (const Case& entry : family.cases) {
    if (!names.empty() && is_asked(family.name) + is_asked(entry.name) == 0) continue;
    Tensors inputs;
    std::istringstream words(entry.operands);
    for (std::string name; words >> name;) {
      Tensor& input = made[{name, inputs.size()}];
      if (!input.defined()) input = operand(name, inputs.size() + 1, type.shape, type.dtype);
      inputs.push_back(input);
    }
    print(family, entry, type, time_case(entry, inputs, family.reach), as_json);
  }
}

}  // namespace

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Family& family : families()) {
    names.push_back(family.name);
    for (const Case& entry : family.cases) names.push_back(entry.name);
  }
  return names;
}

void sweep_ops(const std::vector<std::string>& names, bool as_json) {
  if (!as_json) {
    fmt::print("{:<46} {:>11} {:>11} {:>11} {:>11}\n", "µs", "eager", "compiled", "+ gradient",
               "compiled");
  }
  for (const Family& family : families()) {
    for (const Shape& shape : std::span(family.shapes).first(quick ? 1 : family.shapes.size())) {
      for (const DType dtype : {DType::float32, DType::float64}) {
        sweep_type(family, {dtype, shape}, names, as_json);
      }
    }
  }
}

}  // namespace reel::bench
