// One Adam step of a variational autoencoder with a Gaussian decoder of unit variance.
#include <cmath>
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/optim/gradient_descent.hpp>

namespace reel::bench {
namespace {

struct Autoencoder {
  nn::Linear encoder, code, decoder, output;
};

// Minus the ELBO of a row, without its constant.
Tensor loss(const Autoencoder& model, const Tensor& x, const Tensor& noise) {
  const Tensors code = split(model.code(relu(model.encoder(x))), 1, 2);
  const Tensor& mean = code[0];
  const Tensor& log_variance = code[1];
  const Tensor y = model.output(relu(model.decoder(mean + exp(log_variance / 2) * noise)));
  const Tensor divergence = sum(square(mean) + exp(log_variance) - 1 - log_variance);
  return (sum(square(y - x)) + divergence) / (2 * x.shape(0));
}

Tensor step_with_noise(Autoencoder& model, nn::Adam& adam, const Tensor& x, const Tensor& noise) {
  const auto [value, gradient] = value_and_grad(loss, model, x, noise);
  adam.update(model, gradient);
  return value;
}

Tensor train_step(Autoencoder& model, nn::Adam& adam, Rng& rng, const Tensor& x) {
  const Shape shape{x.shape(0), model.decoder.weight.shape(0)};
  return step_with_noise(model, adam, x, rng.normal(shape, x.dtype()));
}

Measurement measure(const Settings& settings) {
  const Index inputs = settings["inputs"];
  const Index hidden = settings["hidden"];
  const Index latent = settings["latent"];
  const Autoencoder start{layer(0, inputs, hidden), layer(1, hidden, 2 * latent),
                          layer(2, latent, hidden), layer(3, hidden, inputs)};
  const Tensor x = uniform(1, {settings["batch"], inputs});

  Autoencoder model = start;
  nn::Adam adam(model);
  Rng rng;
  const auto step = compile(train_step);
  Measurement measurement = measure_training(step, model, adam, rng, x);

  // Programs differ in their random numbers, so the check comes from a run with fixed noise.
  model = start;
  adam = nn::Adam(model);
  const Tensor noise = std::sqrt(3.0) * uniform(2, {settings["batch"], latent});
  const auto fixed_step = compile(step_with_noise);
  for (int i = 0; i <= 10; ++i) measurement.check = fixed_step(model, adam, x, noise).item();
  return measurement;
}

const bool added = add_workload({
    .name = "vae",
    .summary = "A training step of a variational autoencoder, with fresh noise, in float32",
    .defaults = {{{"inputs", "40"}, {"hidden", "128"}, {"latent", "8"}, {"batch", "128"}}},
    .large = {{{"inputs", "784"}, {"hidden", "400"}, {"latent", "20"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
