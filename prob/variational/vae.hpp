// The variational autoencoder (Kingma and Welling, 2014). A decoder turns a standard normal z into
// a distribution over x. An encoder gives each x its own Gaussian q(z | x), and both are trained on
//   ELBO = E_q[log p(x | z)] - KL(q(z | x), p(z)) <= log p(x).
//
//   Vae vae(x, rng, {.latent = 8});
//   train_vae(vae, x, validation, {.epochs = 200});
//   Tensor log_likelihoods = vae.log_likelihood(x_test, rng);
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/history.hpp>

namespace reel::prob {

enum class Decoder : std::uint8_t {
  gaussian,   // with one learned noise level for all inputs
  bernoulli,  // for data from 0 to 1
};

struct VaeOptions {
  Index latent = 2;
  std::vector<Index> hidden = {128, 128};  // the encoder's; with none, the model is linear
  nn::Activation activation = tanh;
  Decoder decoder = Decoder::gaussian;
};

struct Code {
  Tensor mean, log_variance;  // of q(z | x), each [rows, latent]

  Tensor at(const Tensor& noise) const;  // z, for standard normal noise
  Tensor divergence() const;             // from the prior, for each row and latent
};

class Vae {
 public:
  Vae() = default;
  // `x` [rows, inputs] gives the size, the precision and the units, but is not trained on.
  Vae(const Tensor& x, Rng& rng, const VaeOptions& options = {});

  Index latent() const { return decoder.layers.front().weight.shape(0); }
  Tensor noise_sd() const;  // of a Gaussian decoder

  Code encode(const Tensor& x) const;
  Tensor decode(const Tensor& z) const;  // the mean of x
  Tensor sample(Index count, Rng& rng) const;

  // Each is [rows].
  Tensor log_density(const Tensor& x, const Tensor& z) const;                  // log p(x | z)
  Tensor elbo(const Tensor& x, Rng& rng, double divergence_weight = 1) const;  // from one draw

  // log mean p(x, z) / q(z | x) over draws of z: a lower bound that rises from the ELBO to log p(x)
  // with their number (Burda, Grosse and Salakhutdinov, 2016).
  Tensor log_likelihood(const Tensor& x, Rng& rng, Index draws = 500) const;

  // Throws unless x is finite, of the model's width and, for a Bernoulli decoder, from 0 to 1.
  Tensor checked(const Tensor& x) const;

  constexpr auto fields() { return std::tie(encoder, decoder, log_noise, centre, scale, kind); }

  nn::Mlp encoder, decoder;  // they see (x - centre) / scale
  Tensor log_noise;          // undefined for a Bernoulli decoder
  Frozen centre, scale;
  Decoder kind = Decoder::gaussian;

 private:
  Tensor scaled(const Tensor& x) const;
};

// The history's losses are minus the ELBO of a row. `validation` may be undefined. A weight above 1
// on the divergence (the beta-VAE) leaves more of the latents unused.
nn::History train_vae(Vae& vae, const Tensor& x, const Tensor& validation,
                      const nn::TrainOptions& options = {}, double divergence_weight = 1);

}  // namespace reel::prob
