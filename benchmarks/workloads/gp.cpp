// The exact log marginal likelihood of a Gaussian process, and its gradient.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/engine.hpp>
#include <reel/prob/gp/marginal_likelihood.hpp>

namespace reel::bench {
namespace {

struct Process {
  prob::Kernel kernel;
  Tensor log_noise;
};

Tensor evidence(const Process& process, const Tensor& x, const Tensor& y) {
  return prob::log_marginal_likelihood(process.kernel, exp(process.log_noise), x, y);
}

Tensor weighted_results(const Process& process, const Tensor& x, const Tensor& y) {
  const auto [value, gradient] = value_and_grad(evidence, process, x, y);
  const Tensor all = flatten_parameters(gradient);
  return value + sum(all * (1 + arange(all.size())));
}

Measurement measure(const Settings& settings) {
  const Index n = settings["n"];
  const Tensor x = uniform(1, {n, settings["dims"]}, DType::float64);
  const Tensor y = sin(sum(x, 1)) + 0.1 * uniform(2, {n}, DType::float64);
  const Tensor lengths = 1 + 0.1 * arange(settings["dims"], DType::float64);
  const Process process{prob::Kernel::matern52({.variance = 1.5, .length = lengths}),
                        log(scalar(0.05))};
  const auto compiled = compile(weighted_results);
  Measurement measurement = measure_call([&] { return compiled(process, x, y).item(); });
  // The likelihood plans its tiles when it first runs. With few rows, a first call does little
  // else.
  const auto few = [&](const Tensor& data) { return slice(data, 0, 0, 128); };
  measurement.planning_seconds =
      seconds_for([&] { compile(weighted_results)(process, few(x), few(y)); });
  // Cholesky's factor takes n^3 / 3 operations, the inverse twice that, and each fills a triangle.
  const auto entries = static_cast<double>(n * n);
  measurement.work = {.operations = entries * static_cast<double>(n), .bytes = 8 * entries};
  return measurement;
}

const bool added = add_workload({
    .name = "gp",
    .summary = "A Gaussian process's log marginal likelihood and its gradient, in float64",
    .defaults = {{{"n", "500"}, {"dims", "8"}}},
    .large = {{{"n", "2000"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
