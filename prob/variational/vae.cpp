#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/prob/distributions/continuous.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/variational/vae.hpp>

namespace reel::prob {

Tensor Code::at(const Tensor& noise) const { return mean + exp(0.5 * log_variance) * noise; }

Tensor Code::divergence() const {
  return 0.5 * (square(mean) + exp(log_variance) - 1 - log_variance);
}

Vae::Vae(const Tensor& x, Rng& rng, const VaeOptions& options) : kind(options.decoder) {
  const Tensor rows = checked_inputs("Vae", x);
  const DType dtype = x.dtype() == DType::float32 ? DType::float32 : DType::float64;
  const Index inputs = rows.shape(1);
  if (options.latent < 1) fail("Vae", "needs at least one latent, got {}.", options.latent);

  std::vector<Index> widths = options.hidden;
  widths.insert(widths.begin(), inputs);
  widths.push_back(2 * options.latent);
  const nn::MlpOptions layers{.activation = options.activation, .dtype = dtype};
  encoder = nn::Mlp(widths, rng, layers);
  widths.back() = options.latent;
  decoder = nn::Mlp({widths.rbegin(), widths.rend()}, rng, layers);

  // One scale for all inputs, so that the noise is the same in all of them in the data's units too.
  centre = cast(mean(rows, 0), dtype);
  const double spread = std::sqrt(mean(variance(cast(rows, DType::float64), 0)).item());
  scale = scalar(kind == Decoder::gaussian && spread > 0 ? spread : 1, dtype);
  if (kind == Decoder::gaussian) log_noise = scalar(-1, dtype);
  checked(rows);
}

Tensor Vae::checked(const Tensor& x) const {
  const Tensor rows = as_rows("Vae", checked_inputs("Vae", x), centre.size());
  if (kind == Decoder::bernoulli && (min(rows).item() < 0 || max(rows).item() > 1)) {
    fail("Vae", "a Bernoulli decoder needs data from 0 to 1, got {:g} to {:g}.", min(rows).item(),
         max(rows).item());
  }
  return cast(rows, centre.dtype());
}

Tensor Vae::scaled(const Tensor& x) const {
  return (cast(as_rows("Vae", x, centre.size()), centre.dtype()) - centre) * (1 / scale);
}

Tensor Vae::noise_sd() const {
  if (kind != Decoder::gaussian) fail("Vae", "a Bernoulli decoder has no noise level.");
  return scale * exp(log_noise);
}

Code Vae::encode(const Tensor& x) const {
  const Tensors halves = split(encoder(scaled(x)), 1, 2);
  return {halves[0], halves[1]};
}

Tensor Vae::decode(const Tensor& z) const {
  return kind == Decoder::gaussian ? centre + scale * decoder(z) : sigmoid(decoder(z));
}

Tensor Vae::sample(Index count, Rng& rng) const {
  const Tensor means = decode(rng.normal({count, latent()}, centre.dtype()));
  return kind == Decoder::gaussian ? Normal(means, noise_sd()).sample(rng)
                                   : Bernoulli(means).sample(rng);
}

Tensor Vae::log_density(const Tensor& x, const Tensor& z) const {
  const Tensor rows = as_rows("Vae", x, centre.size());
  if (kind == Decoder::bernoulli) return sum(BernoulliLogit(decoder(z)).log_density(rows), 1);
  return sum(Normal(decode(z), noise_sd()).log_density(rows), 1);
}

Tensor Vae::elbo(const Tensor& x, Rng& rng, double divergence_weight) const {
  const Code code = encode(x);
  const Tensor z = code.at(rng.normal(code.mean.shape(), code.mean.dtype()));
  return log_density(x, z) - divergence_weight * sum(code.divergence(), 1);
}

Tensor Vae::log_likelihood(const Tensor& x, Rng& rng, Index draws) const {
  if (draws < 1) fail("log_likelihood", "needs at least one draw, got {}.", draws);
  const Untaped untaped;
  const Tensor rows = checked(x);
  const Code code = encode(rows);
  const auto log_ratio = compile_closure([&](Rng& own) {
    const Tensor noise = own.normal(code.mean.shape(), code.mean.dtype());
    const Tensor z = code.at(noise);
    const Tensor prior_over_code = 0.5 * sum(square(noise) + code.log_variance - square(z), 1);
    return cast(log_density(rows, z) + prior_over_code, DType::float64);
  });
  Tensor total = log_ratio(rng);  // kept as a logarithm, so memory does not grow with the draws
  for (Index draw = 1; draw < draws; ++draw) total = logsumexp(stack({total, log_ratio(rng)}), 0);
  return total - std::log(draws);
}

nn::History train_vae(Vae& vae, const Tensor& x, const Tensor& validation,
                      const nn::TrainOptions& options, double divergence_weight) {
  if (!(divergence_weight >= 0)) {
    fail("train_vae", "needs a divergence weight of 0 or more, got {}.", divergence_weight);
  }
  const auto loss = [&](const Vae& model, const Tensor& batch, nn::Context& context) {
    Rng fixed = method_rng(options.seed);  // every epoch is validated on the same noise
    return -mean(
        model.elbo(batch, context.is_training() ? context.rng() : fixed, divergence_weight));
  };
  return nn::train(vae, loss, vae.checked(x),
                   validation.defined() ? vae.checked(validation) : Tensor{}, options);
}

}  // namespace reel::prob
