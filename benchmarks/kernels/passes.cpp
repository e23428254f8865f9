// One training step run eagerly, and then compiled with one more pass each time.
#include <reel/benchmarks/kernels/bench.hpp>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/compile/program.hpp>
#include <reel/nn/nn.hpp>

namespace reel::bench {
namespace {

constexpr Index width = 32;

// A PINN for u'' + u = sin 3x, which has long chains of small ops.
Tensor residual_loss(const nn::Mlp& model, const Tensor& points) {
  Tape tape;
  const Tensor x = tape.watch(points);
  const Tensor u = model(x);
  return mean(square(derivative(derivative(u, x), x) + u - sin(3 * points)));
}

// It returns the gradient, for the check: Adam's update would hide a wrong scale.
nn::Mlp train_step(nn::Mlp& model, nn::Adam& adam, const Tensor& points) {
  nn::Mlp gradient = grad(residual_loss, model, points);
  adam.update(model, gradient);
  return gradient;
}

// Two hidden products, each for u, u' and u'', and each of those twice more for the gradient.
double product_operations(Index points) {
  return 2 * 3 * 3 * 2.0 * static_cast<double>(points * width * width);
}

struct Stage {
  std::string name;
  CompileOptions options;
};

const std::vector<Stage> stages{
    {"replay", {.simplify = false, .fuse = false, .tile = false, .reuse_memory = false}},
    {"+ simplify", {.fuse = false, .tile = false, .reuse_memory = false}},
    {"+ fuse", {.tile = false, .reuse_memory = false}},
    {"+ reuse memory", {.tile = false}},
    {"+ tile", {}},
};

struct Figures {
  Results times{"microseconds", "Time of a step", "microseconds", "points"};
  Results shares{"percent_of_peak", "Useful products against the peak", "%", "points"};
  Results plans{"plan", "The plan for the most points", "calls and KiB", "stage"};
};

void measure(Bench& bench, Index count, Figures& figures) {
  const Tensor points = uniform(1, {count, 1});
  const nn::Mlp start = network({1, width, width, width, 1}, tanh);
  Tensor reference;  // the eager result
  const auto check_and_time = [&](const std::string& name, const auto& step) {
    nn::Mlp model = start;
    nn::Adam adam(model);
    step(model, adam, points);  // so that the next gradient depends on an update
    const Tensor gradient = flatten_parameters(step(model, adam, points));
    if (!reference.defined()) reference = gradient;
    bench.agree(fmt::format("{} at {} points", name, count), relative_error(gradient, reference),
                1e-3);
    const double seconds = seconds_per_call([&] { step(model, adam, points); });
    figures.times.set(count, name, 1e6 * seconds);
    figures.shares.set(count, name,
                       100 * product_operations(count) / seconds / 1e9 / bench.machine.all_gflops);
  };

  check_and_time("eager", train_step);
  for (const auto& [name, options] : stages) {
    const auto step = compile(train_step, options);
    check_and_time(name, step);
    const auto recording = step.record(options, start, nn::Adam(start), points);
    const compiler::Program& program = recording->program();
    figures.plans.set(name, "calls", static_cast<double>(program.plan().calls().size()));
    figures.plans.set(name, "arena", static_cast<double>(program.plan().arena_bytes()) / 1024);
  }
}

}  // namespace

void compare_passes(Bench& bench) {
  bench.explain(
      "This is an Adam step of a PINN with three layers of 32, in float32 on all the threads. An "
      "eager step checks shapes, allocates and records for every op; a replay only calls kernels, "
      "which matters most with few points. Simplify drops the dead and repeated steps that nested "
      "derivatives leave. Fuse runs chains of element-wise ops as one step, so their intermediates "
      "stay in cache. Reusing memory gives a dead value's place to a new one; until then every "
      "value has its own, so with many points a replay can lose to the eager step. Tile takes one "
      "block of rows through the whole forward and backward pass while it is in cache, and the "
      "threads meet once in place of once per step.");
  Figures figures;
  for (Index count = 32; count <= (quick ? 512 : 8192); count *= 16) measure(bench, count, figures);
  bench.table(figures.times);
  bench.table(figures.plans);
  bench.table(figures.shares);
  bench.bars(figures.shares)
      .caption(
          "The hidden layers' products are the work that no pass can remove. At 100% a step "
          "would take no longer than they do at the peak of all the threads.");
}

}  // namespace reel::bench
