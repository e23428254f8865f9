// A Wasserstein GAN with a gradient penalty (Gulrajani and others, 2017). A critic raises
//   mean critic(real) - mean critic(fake),
// whose maximum over functions of slope at most 1 is the Wasserstein distance, and the generator
// lowers it. The penalty holds the slope down, so the critic trains on a second derivative.
//
//   Gan gan(x, rng);
//   train_gan(gan, x, {.steps = 2000});
//   Tensor drawn = gan.sample(100, rng);
#pragma once

#include <reel/engine/ops/arithmetic.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/options.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

// mean max(0, |grad critic| - 1)^2, at a random point between each real row and its fake one. Only
// slopes above 1 cost anything (Petzka, Fischer and Lukovnikov, 2018). The critic must treat each
// row by itself.
Tensor gradient_penalty(const std::function<Tensor(const Tensor&)>& critic, const Tensor& real,
                        const Tensor& fake, Rng& rng);

struct GanOptions {
  Index latent = 8;
  std::vector<Index> hidden = {64, 64, 64};  // of both networks
};

class Gan {
 public:
  Gan() = default;
  // `x` [rows, size] gives the size, the precision and the units, but is not trained on.
  Gan(const Tensor& x, Rng& rng, const GanOptions& options = {});

  Tensor sample(Index count, Rng& rng) const;

  constexpr auto fields() { return std::tie(generator, critic, units); }

  nn::Mlp generator, critic;  // they work on standardised rows
  Scaling units;
};

struct GanTraining {
  Index steps = 2000;      // of the generator
  Index critic_steps = 3;  // before each of those
  Index batch_size = 128;
  double learning_rate = 2e-3;  // Adam's, which falls linearly to zero
  double penalty = 1;           // the weight of the gradient penalty
  std::uint64_t seed = 0;
  nn::TrainMonitor monitor;
};

// Returns the critic's estimate of the distance at each step, in standardised units. If that is not
// finite, this throws a NumericalError and leaves `gan` as it was.
std::vector<double> train_gan(Gan& gan, const Tensor& x, const GanTraining& options = {});

}  // namespace reel::prob
