// What `compile` spends before its first replay, stage by stage, as the tape grows.
#include <algorithm>
#include <chrono>
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>

namespace reel::bench {
namespace {

constexpr Index rows = 128;
constexpr Index width = 16;

Tensor chain(const nn::Mlp& model, const Tensor& x, Index rounds) {
  const Tensor shift = model(x);
  Tensor y = x;
  for (Index round = 0; round < rounds; ++round) y = tanh(y * x + shift) / 2;
  return y;
}

Tensor layers(const nn::Mlp& model, const Tensor& x, Index /*length*/) { return model(x); }

Tensor ode(const nn::Mlp& model, const Tensor& x, Index steps) {
  return nn::integrate([&](const Tensor& /*t*/, const Tensor& y) { return model(y); }, x, 0, 1,
                       steps);
}

struct Function {
  std::string key, title;
  Tensor (*apply)(const nn::Mlp&, const Tensor&, Index length);

  nn::Mlp model(Index length) const {
    return network(std::vector<Index>(apply == layers ? length + 1 : 3, width), tanh);
  }
  Tensor gradient(const nn::Mlp& model, const Tensor& x, Index length) const {
    const auto loss = [&](const nn::Mlp& at) { return mean(square(apply(at, x, length))); };
    return flatten_parameters(grad(loss, model));
  }
  auto compiled(Index length) const {
    return compile_closure(
        [=, this](const nn::Mlp& model, const Tensor& x) { return gradient(model, x, length); });
  }
};

struct Timing {
  Index nodes = 0;
  double seconds = 0;
  std::vector<std::pair<std::string, double>> stages;
};

Timing time_once(const Function& function, const Tensor& x, Index length) {
  const nn::Mlp model = function.model(length);
  Timing timing;
  auto start = std::chrono::steady_clock::now();
  const auto end_stage = [&](std::string_view name) {
    const auto now = std::chrono::steady_clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(start, now)).count();
    timing.stages.emplace_back(name, seconds);
    timing.seconds += seconds;
  };
  const auto on_pass = [&](std::string_view pass, const compiler::Graph& graph) {
    if (pass == "record") timing.nodes = std::ssize(graph.steps);
    end_stage(pass);
  };
  const auto recording = function.compiled(length).record({.on_pass = on_pass}, model, x);
  end_stage("plan");
  return timing;
}

// The fastest of up to three, which together take about half a second at most.
Timing time_stages(const Function& function, const Tensor& x, Index length) {
  Timing best = time_once(function, x, length);
  for (int round = 1; round < 3 && !quick && best.seconds < 0.2; ++round) {
    Timing next = time_once(function, x, length);
    if (next.seconds < best.seconds) best = std::move(next);
  }
  return best;
}

void measure(Bench& bench, const Function& function) {
  const Tensor x = uniform(1, {rows, width});
  constexpr Index sample = 10;
  const nn::Mlp model = function.model(sample);
  const Tensor eager = function.gradient(model, x, sample);
  bench.agree(function.title, relative_error(function.compiled(sample)(model, x), eager), 1e-4);

  const Index nodes_per_sample =
      time_once(function, x, 2 * sample).nodes - time_once(function, x, sample).nodes;
  Results costs{function.key, function.title, "microseconds a node", "nodes"};
  for (const Index nodes : {1000, 3000, 10'000, 30'000, 100'000}) {
    const Timing timing = time_stages(function, x, nodes * sample / nodes_per_sample);
    const double scale = 1e6 / static_cast<double>(timing.nodes);
    for (const auto& [name, seconds] : timing.stages)
      costs.set(timing.nodes, name, scale * seconds);
    costs.set(timing.nodes, "total", scale * timing.seconds);
    if (timing.seconds > 2 || (quick && nodes > 1000)) break;
  }
  bench.table(costs);
  bench.lines(costs);
}

}  // namespace

void compare_planning(Bench& bench) {
  bench.explain(
      "Before its first replay, a compiled function is recorded, simplified, fused, tiled and "
      "planned. Here that is done for three gradients, on ever longer tapes. The cost is given for "
      "one recorded node, so a stage that grows linearly has a level line. Some rise is to be "
      "expected as the graph outgrows the caches. A series ends early if it takes over 2 s.");
  measure(bench, {"chain", "A chain of element-wise ops", chain});
  measure(bench, {"layers", "A deep network", layers});
  measure(bench, {"ode", "An unrolled Runge-Kutta solve", ode});
}

}  // namespace reel::bench
