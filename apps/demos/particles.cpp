// A graph network learns single steps of soft discs that fall and collide in a box, and is then
// rolled out on its own predictions.
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/particles.hpp>
#include <set>

namespace reel::app {
namespace {

constexpr double diameter = 0.12;
constexpr Index side = 5, particles = side * side;

// Gravity, and damped springs where discs overlap each other or a wall of the unit square.
void true_step(Tensor& x, Tensor& v) {
  const auto between = [](const Tensor& values) {
    return unsqueeze(values, 3) - unsqueeze(values, 2);
  };
  const Tensor gaps = between(x);  // x is [runs, axes, particles]
  const Tensor lengths = sqrt(sum(square(gaps), 1, Keep::axes) + eye(particles));
  const Tensor contacts = relu(diameter - lengths) * (0.01 * gaps / lengths - 0.6 * between(v));
  const Tensor below = relu(diameter - x), above = relu(x - 1 + diameter);
  v += 3 * sum(contacts, 3) + 0.06 * (below - above) - 3 * (below + above) * v -
       matrix({{0}, {2e-4}});
  x += v;
}

// [runs, steps, particles, 2]: blocks of discs, thrown from random places.
Tensor throw_blocks(Index runs, Index steps, Rng& rng) {
  const Tensor number = arange(particles, DType::float64), row = floor(number / side);
  const Tensor jitter = 0.008 * rng.normal({runs, 2, particles});
  Tensor x =
      diameter * stack({number - side * row, row}) + rng.uniform({runs, 2, 1}, 0.12, 0.4) + jitter;
  const Tensor scatter = 0.002 * rng.normal(x.shape());
  Tensor v = 0.006 * rng.normal({runs, 2, 1}) + scatter;
  const auto advance = compile(true_step);
  Tensors path;
  for (Index step = 0; step < steps; ++step) {
    advance(x, v);
    path.push_back(transpose(x));
  }
  return stack(path, 1);
}

void draw_scene(Demo& demo, const Tensor& truth, const Tensor& learned, Index step) {
  const auto axis = [&](const Tensor& paths, Index which) {
    return select(select(select(paths, 0, 0), 0, step), 1, which);
  };
  demo.report.plot(fmt::format("Step {}", step), "x", "y")
      .points(axis(truth, 0), axis(truth, 1), "true")
      .points(axis(learned, 0), axis(learned, 1), "network")
      .x_range(0, 1)
      .y_range(0, 1)
      .equal_axes();
}

void run(Demo& demo) {
  Rng rng = Rng(demo.seed + 1).split();
  const Index horizon = demo.choose(20, 100, 100);
  const Tensor paths = throw_blocks(demo.choose(4, 40, 200), horizon + 2, rng);
  const Tensor test = throw_blocks(demo.choose(2, 10, 40), horizon + 2, rng);
  nn::ParticleSimulator simulator(paths, rng,
                                  {.radius = diameter,
                                   .low = zeros({2}),
                                   .high = ones({2}),
                                   .width = demo.choose(8, 32, 64),
                                   .rounds = demo.choose(1, 1, 2),
                                   .dtype = DType::float32});
  const nn::ParticleTraining training = nn::train_simulator(
      simulator, paths,
      {.steps = demo.choose(50, 4000, 60000), .seed = demo.seed, .monitor = monitor("simulator")});

  const Tensor truth = slice(test, 1, 1, to_end), start = select(test, 1, 1);
  const Tensor velocity = start - select(test, 1, 0);
  const Tensor learned = nn::roll_out(simulator, start, velocity, horizon);
  const Tensor coasting =
      unsqueeze(start, 1) + reshape(arange(horizon + 1), {-1, 1, 1}) * unsqueeze(velocity, 1);
  const auto error = [&](const Tensor& guess) { return mean(norm(guess - truth, 3), {0, 2}); };
  const Tensor boxed = clamp(coasting, diameter, 1 - diameter);
  demo.metric("rollout_error", mean(error(learned)),
              fmt::format("mean distance from the true place over {} steps", horizon));
  demo.metric("constant_velocity_error", mean(error(coasting)));
  demo.metric("boxed_constant_velocity_error", mean(error(boxed)), "stopping at the walls");
  const std::set<double> counts(training.edges.begin(), training.edges.end());
  demo.metric("recordings", static_cast<double>(training.recordings),
              fmt::format("of the training step, for {} different counts of edges", counts.size()));

  demo.report.text(fmt::format(
      "{} discs of diameter {} are thrown into a box of side 1. The network trains on single steps "
      "of {} throws. On {} new ones it gets the first positions and velocities, and nothing more.",
      particles, diameter, paths.shape(0), test.shape(0)));
  demo.report.plot("Error of a roll-out", "step", "mean distance")
      .history(error(learned), "network")
      .history(error(coasting), "constant velocity")
      .history(error(boxed), "the same, stopping at walls");
  demo.report.plot("Training loss", "step", "scaled squared error")
      .history(training.losses)
      .log_y();
  demo.report.grid(3);
  for (const Index step : {horizon / 5, horizon / 2, horizon})
    draw_scene(demo, truth, learned, step);
}

const bool registered = add_demo({
    .name = "particles",
    .topic = Topic::differential_equations,
    .question = "A learned simulator: a graph network rolls out particles in a box",
    .run = run,
});

}  // namespace
}  // namespace reel::app
