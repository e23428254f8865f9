// One Adam step of a neural ODE, differentiated through the steps of classical Runge-Kutta.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/physics/ode/runge_kutta.hpp>
#include <reel/nn/train/losses.hpp>

namespace reel::bench {
namespace {

Tensor loss(const nn::Mlp& model, const Tensor& start, const Tensor& target, Index steps) {
  const auto field = [&](const Tensor& /*t*/, const Tensor& y) { return model(y); };
  return nn::mse(nn::integrate(field, start, 0, 1, steps), target);
}

Tensor train_step(nn::Mlp& model, nn::Adam& adam, const Tensor& start, const Tensor& target,
                  Index steps) {
  const auto [value, gradient] = value_and_grad(loss, model, start, target, steps);
  adam.update(model, gradient);
  return value;
}

Measurement measure(const Settings& settings) {
  nn::Mlp model = network({settings["dim"], settings["hidden"], settings["dim"]}, tanh);
  nn::Adam adam(model);
  const Tensor start = uniform(1, {settings["batch"], settings["dim"]});
  const Tensor target = uniform(2, start.shape());
  const Index steps = settings["steps"];
  const auto step = compile(train_step);
  return measure_training(step, model, adam, start, target, steps);
}

const bool added = add_workload({
    .name = "node",
    .summary = "A training step of a neural ODE through fixed Runge-Kutta steps, in float32",
    .defaults = {{{"dim", "2"}, {"hidden", "64"}, {"steps", "50"}, {"batch", "32"}}},
    .large = {{{"dim", "8"}, {"hidden", "128"}, {"batch", "256"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
