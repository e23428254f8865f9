#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/prob/generative/gan.hpp>
#include <reel/prob/generative/rows.hpp>

namespace reel::prob {
namespace {

Tensor generate(const nn::Mlp& generator, Index count, Rng& rng) {
  const Tensor& weight = generator.layers.front().weight;
  return generator(rng.normal({count, weight.shape(0)}, weight.dtype()));
}

// Returns the critic's estimate of the distance.
Tensor critic_step(Gan& gan, nn::Adam& adam, Rng& rng, const Tensor& data, Index batch_size,
                   double penalty) {
  const Tensor real = gather(data, rng.integers({batch_size}, data.shape(0)));
  const Tensor fake = generate(gan.generator, batch_size, rng);
  Tensor distance;
  const auto loss = [&](const nn::Mlp& critic) {
    distance = mean(critic(real) - critic(fake));
    return penalty * gradient_penalty(critic, real, fake, rng) - distance;
  };
  adam.update(gan.critic, grad(loss, gan.critic));
  return distance;
}

void generator_step(Gan& gan, nn::Adam& adam, Rng& rng, Index batch_size) {
  const auto loss = [&](const nn::Mlp& generator) {
    return -mean(gan.critic(generate(generator, batch_size, rng)));
  };
  adam.update(gan.generator, grad(loss, gan.generator));
}

void check(const GanTraining& options) {
  const auto require = [](bool holds, std::string_view what, auto value) {
    if (!holds) fail("train_gan", "needs {}, got {}.", what, value);
  };
  require(options.steps >= 0, "0 or more steps", options.steps);
  require(options.critic_steps >= 1, "at least one critic step", options.critic_steps);
  require(options.batch_size >= 1, "a batch size of at least 1", options.batch_size);
  require(options.learning_rate > 0, "a positive learning rate", options.learning_rate);
  require(options.penalty > 0, "a positive penalty", options.penalty);
}

}  // namespace

Tensor gradient_penalty(const std::function<Tensor(const Tensor&)>& critic, const Tensor& real,
                        const Tensor& fake, Rng& rng) {
  if (real.rank() != 2 || real.shape() != fake.shape()) {
    fail("gradient_penalty", "needs real and fake rows of one shape [rows, size], got {} and {}.",
         real.shape(), fake.shape());
  }
  const Tensor between = real + rng.uniform({real.shape(0), 1}, real.dtype()) * (fake - real);
  const Tensor slopes = grad([&](const Tensor& at) { return sum(critic(at)); }, between);
  return mean(square(sqrt(maximum(sum(square(slopes), 1), 1)) - 1));
}

Gan::Gan(const Tensor& x, Rng& rng, const GanOptions& options)
    : units(standard_scaling(checked_inputs("Gan", x))) {
  const auto network = [&](Index inputs, Index outputs) {
    std::vector<Index> widths = options.hidden;
    widths.insert(widths.begin(), inputs);
    widths.push_back(outputs);
    return nn::Mlp(widths, rng, {.activation = relu, .dtype = units.centre.dtype()});
  };
  generator = network(options.latent, units.centre.size());
  critic = network(units.centre.size(), 1);
}

Tensor Gan::sample(Index count, Rng& rng) const {
  return units.restore(generate(generator, count, rng));
}

std::vector<double> train_gan(Gan& gan, const Tensor& x, const GanTraining& options) {
  check(options);
  const Tensor data = gan.units(data_like("train_gan", x, gan.units));
  Gan next = gan;
  Rng rng = method_rng(options.seed);
  const nn::AdamOptions forgetful{.beta1 = 0.5, .beta2 = 0.9};  // each player's target moves
  nn::Adam for_critic(gan.critic, forgetful), for_generator(gan.generator, forgetful);
  const auto train_critic = compile(critic_step);
  const auto train_generator = compile(generator_step);

  std::vector<double> distances;
  for (Index step = 1; step <= options.steps; ++step) {
    const double rate = options.learning_rate * (options.steps - step + 1) / options.steps;
    for_critic.learning_rate = scalar(rate);
    for_generator.learning_rate = scalar(rate);
    Tensor distance;
    for (Index i = 0; i < options.critic_steps; ++i)
      distance = train_critic(next, for_critic, rng, data, options.batch_size, options.penalty);
    train_generator(next, for_generator, rng, options.batch_size);
    distances.push_back(distance.item());
    if (!std::isfinite(distances.back())) {
      fail<NumericalError>("train_gan", "at step {} the distance is {}. Lower the learning rate.",
                           step, distances.back());
    }
    if (options.monitor && !options.monitor({step, options.steps, 0, false, distances.back()})) {
      break;
    }
  }
  gan = next;
  return distances;
}

}  // namespace reel::prob
