#include <reel/nn/graph/radius.hpp>
#include <reel/nn/physics/particles.hpp>
#include <reel/tests/support/check_op.hpp>
#include <set>

namespace reel::testing {
namespace {

nn::ParticleSimulator in_unit_square(const Tensor& paths, Rng& rng) {
  return {paths, rng, {.radius = 0.15, .low = zeros({2}), .high = ones({2}), .width = 8}};
}

}  // namespace

TEST_CASE("a radius graph has just the pairs that are near") {
  Rng rng(1);
  for (const Index axes : {1, 2, 3}) {
    const Tensor points = rng.normal({60, axes});
    const nn::Graph graph = nn::radius_graph(points, 0.7);
    const Tensor found =
        scatter_add(ones({graph.edges()}), 60 * graph.senders + graph.receivers, 3600);
    const Tensor near = norm(unsqueeze(points, 1) - points, 2) < 0.7;
    CHECK(close(reshape(found, {60, 60}), near - eye(60)));
  }
  CHECK(nn::radius_graph(matrix({{0}, {1}}), 1).edges() == 0);
  CHECK(fails_with([] { nn::radius_graph(log(matrix({{1}, {0}})), 1); }, {"point 1", "finite"}));
}

TEST_CASE("a simulator ignores numbering, padding, other scenes, and shifts far from walls") {
  Rng rng(2);
  const nn::ParticleSimulator simulator = in_unit_square(rng.uniform({1, 3, 4, 2}), rng);
  const Tensor x = rng.uniform({2, 9, 2}, 0.3, 0.6), v = rng.normal({2, 9, 2});
  const auto at = [&](const Tensor& positions, const Tensor& velocities) {
    return simulator(simulator.neighbours(positions), positions, velocities);
  };
  const Tensor expected = at(x, v), order = rng.permutation(9);
  CHECK(close(at(gather(x, order, 1), gather(v, order, 1)), gather(expected, order, 1)));
  CHECK(close(at(x + tensor({0.2, -0.1}), v), expected));
  CHECK_FALSE(close(at(x + 0.39, v), expected, 1e-6));
  const nn::Graph unpadded = nn::radius_graph(select(x, 0, 0), 0.15);
  CHECK(close(simulator(unpadded, slice(x, 0, 0, 1), slice(v, 0, 0, 1)), slice(expected, 0, 0, 1)));
  CHECK(close(select(nn::roll_out(simulator, x, v, 1), 1, 1), x + v + expected));
  const nn::Graph graph = simulator.neighbours(x);
  CHECK(check_op([&](const Tensors& in) { return Tensors{simulator(graph, in[0], in[1])}; }, {x, v},
                 {.order = 1, .float32 = false}));
}

TEST_CASE("a simulator learns free fall, and records only a few times") {
  Rng rng(3);
  const Tensor time = reshape(arange(6), {6, 1, 1});
  const Tensor paths = rng.uniform({20, 1, 16, 2}) + time * 0.01 * rng.normal({20, 1, 16, 2}) +
                       square(time) * tensor({0, -0.001});
  nn::ParticleSimulator simulator = in_unit_square(paths, rng);
  const nn::ParticleTraining training =
      nn::train_simulator(simulator, paths, {.steps = 300, .learning_rate = 0.02});
  CHECK(std::set(training.edges.begin(), training.edges.end()).size() > 16);
  CHECK(training.recordings <= 5);
  const Tensor start = select(paths, 1, 1);
  const Tensor path = nn::roll_out(simulator, start, start - select(paths, 1, 0), 4);
  CHECK(mean(abs(select(path, 1, -1) - select(paths, 1, -1))).item() < 0.001);  // coasting: 0.01
}

}  // namespace reel::testing
