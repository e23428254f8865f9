// One Adam step on the Burgers residual, which differentiates a network three times.
#include <numbers>
#include <reel/benchmarks/workload.hpp>
#include <reel/nn/nn.hpp>

namespace reel::bench {
namespace {

using std::numbers::pi;

struct Points {
  Tensor t, x;               // inside the domain
  Tensor edge, edge_values;  // on the initial line and the walls
};

Tensor burgers(const Tensor& u, const Tensor& x, const Tensor& t) {
  const Tensor u_x = derivative(u, x);
  return derivative(u, t) + u * u_x - 0.01 / pi * derivative(u_x, x);
}

Tensor loss(const nn::Mlp& model, const Points& points) {
  Tape tape;
  const Tensor t = tape.watch(points.t);
  const Tensor x = tape.watch(points.x);
  const Tensor u = model(concat({t, x}, 1));
  return mean(square(burgers(u, x, t))) + nn::mse(model(points.edge), points.edge_values);
}

Tensor train_step(nn::Mlp& model, nn::Adam& adam, const Points& points) {
  const auto [value, gradient] = value_and_grad(loss, model, points);
  adam.update(model, gradient);
  return value;
}

Points make_points(Index inside, Index edge) {
  const Tensor number = unsqueeze(arange(edge, DType::float64), 1);
  const Tensor along = uniform(3, {edge, 1}, DType::float64);
  const Tensor initial = number < edge / 2;
  const Tensor wall = 2 * (number - 2 * floor(number / 2)) - 1;
  const Tensor places =
      concat({where(initial, 0, (along + 1) / 2), where(initial, along, wall)}, 1);
  return {.t = (uniform(1, {inside, 1}) + 1) / 2,
          .x = uniform(2, {inside, 1}),
          .edge = cast(places, DType::float32),
          .edge_values = cast(where(initial, -sin(pi * along), 0), DType::float32)};
}

Measurement measure(const Settings& settings) {
  std::vector<Index> widths(settings["depth"] + 2, settings["width"]);
  widths.front() = 2;
  widths.back() = 1;
  nn::Mlp model = network(widths, tanh);
  model.layers[0].weight *= 8;  // sharp features, so that the check feels u_xx
  nn::Adam adam(model);
  const Points points = make_points(settings["points"], settings["edge"]);
  const auto step = compile(train_step);
  return measure_training(step, model, adam, points);
}

const bool added = add_workload({
    .name = "pinn",
    .summary = "A training step of a Burgers PINN, in float32",
    .defaults = {{{"width", "20"}, {"depth", "8"}, {"points", "10000"}, {"edge", "100"}}},
    .large = {{{"width", "64"}, {"depth", "4"}, {"points", "4096"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
