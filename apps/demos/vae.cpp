// A variational autoencoder is probabilistic PCA with networks in place of its matrices. On signals
// that lie near a curved surface it is the better model at the same number of latents.
#include <fmt/core.h>

#include <cmath>
#include <reel/apps/demos/mnist1d_data.hpp>
#include <reel/apps/demos/monitor.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/nn/train/data.hpp>
#include <reel/prob/distributions/multivariate.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <reel/prob/variational/vae.hpp>

namespace reel::app {
namespace {

using prob::MultivariateNormal;
using prob::Vae;

constexpr Index latent = 8;

// With a linear decoder, the evidence and the posterior are normal and known. So for any encoder,
// here a barely trained one, ELBO + KL(q, posterior) = log evidence can be checked to rounding.
void check_linear_case(Demo& demo, const Tensor& x, Rng& rng) {
  Vae vae(x, rng, {.latent = latent, .hidden = {}});
  prob::train_vae(vae, x, {}, {.epochs = 20, .learning_rate = 0.01, .seed = demo.seed});
  const Tensor row = slice(x, 0, 0, 1);
  const Tensor offset = vae.decode(zeros({1, latent}));
  const Tensor weights = vae.decode(eye(latent)) - offset;
  const Tensor noise = square(vae.noise_sd());
  const MultivariateNormal marginal(offset,
                                    matmul(transpose(weights), weights) + noise * eye(x.shape(1)));
  const Tensor covariance =
      linalg::inverse(eye(latent) + matmul(weights, transpose(weights)) / noise);
  const MultivariateNormal posterior(
      matmul(matmul(row - offset, transpose(weights)), covariance) / noise, covariance);

  // log p(x | z) is quadratic in z, so its mean at these points is its expectation.
  const prob::Code code = vae.encode(row);
  const Tensor points = code.at(std::sqrt(latent) * concat({eye(latent), -eye(latent)}));
  const double elbo = (mean(vae.log_density(row, points)) - sum(code.divergence())).item();
  const MultivariateNormal q(code.mean, eye(latent) * exp(code.log_variance));
  const double divergence = kl_divergence(q, posterior).item();
  const double evidence = marginal.log_density(row).item();
  demo.report.section("The linear case");
  demo.table("One signal under a linear VAE",
             {"ELBO", "KL(q, posterior)", "their sum", "log evidence"},
             {{elbo, divergence, elbo + divergence, evidence}});
  demo.metric("linear_identity_error", std::abs(elbo + divergence - evidence), exact(0));
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Mnist1d data = mnist1d_for(demo);
  const Tensor& test = data.test.x;
  const nn::HeldOut<Tensor> parts = nn::hold_out(data.train.x, 0.1, rng);
  const auto trained = [&](Vae& vae, Index epochs, double divergence_weight) {
    const Index width = demo.choose(32, 128, 128);
    vae = Vae(parts.train, rng, {.latent = latent, .hidden = {width, width}, .activation = relu});
    return prob::train_vae(vae, parts.train, parts.validation,
                           {.epochs = epochs,
                            .batch_size = 64,
                            .learning_rate = 2e-3,
                            .schedule = nn::cosine_decay(),
                            .weight_decay = 0.1,
                            .seed = demo.seed,
                            .monitor = monitor("VAE")},
                           divergence_weight);
  };
  Vae vae;
  const Index epochs = demo.choose(20, 150, 600);
  const nn::History history = trained(vae, epochs, 1);
  const prob::PpcaModel ppca = fit(prob::Ppca{.components = latent}, data.train.x);

  const Tensor likelihood = mean(vae.log_likelihood(test, rng, demo.choose(20, 500, 5000)));
  const Tensor linear = mean(ppca.log_density(test));
  demo.metric("vae_log_likelihood", likelihood, "of a test signal, by importance sampling");
  demo.metric("vae_elbo", mean(vae.elbo(test, rng)));
  demo.metric("ppca_log_likelihood", linear, "with as many latents");
  demo.metric("gain", likelihood - linear);

  Report& report = demo.report;
  report.section("The fit");
  report.plot("Training", "epoch", "−ELBO of a signal")
      .history(history.train_loss, "training")
      .history(history.validation_loss, "validation")
      .horizontal(-linear.item(), "pPCA, test")
      .y_range(std::min(history.train_loss.back(), -linear.item()) - 1,
               std::max(history.train_loss.back(), -linear.item()) + 6);
  const Tensor place = arange(mnist1d_length, DType::float64);
  const Tensor first = slice(test, 0, 0, 1);
  report.plot("A test signal, encoded and decoded", "position", "value")
      .line(place, flatten(vae.decode(vae.encode(first).mean)), "VAE")
      .line(place, flatten(ppca.restore(ppca.transform(first))), "probabilistic PCA")
      .reference(place, flatten(first), "signal");
  report.plot("Test signals", "position", "signal")
      .heat_map(slice(test, 0, 0, std::min<Index>(20, test.shape(0))), "value");
  report.plot("Signals drawn from the VAE", "position", "signal")
      .heat_map(vae.sample(20, rng), "value");

  report.section("Posterior collapse");
  report.text(
      "A latent whose q(z | x) is the prior for every x says nothing about x, and the decoder "
      "ignores it. More weight on the divergence makes more of them collapse.");
  Plot& use =
      report.plot("Information in each latent", "latent, by use", "KL from the prior (nats)");
  Strings ranks;
  for (Index rank = 1; rank <= latent; ++rank) ranks.push_back(std::to_string(rank));
  for (const int weight : {1, 3, 10}) {
    if (weight > 1) trained(vae, epochs / 4, weight);
    const Tensor divergences = flip(sort(mean(vae.encode(test).divergence(), 0)));
    use.bars(ranks, divergences, fmt::format("weight {}", weight));
    demo.metric(fmt::format("active_latents_at_weight_{}", weight), sum(divergences > 0.05),
                fmt::format("of {}", latent));
  }
  check_linear_case(demo, cast(parts.validation, DType::float64), rng);
}

const bool registered = add_demo({
    .name = "vae",
    .topic = Topic::unsupervised,
    .question = "A variational autoencoder beside probabilistic PCA",
    .data = mnist1d_data_help,
    .run = run,
});

}  // namespace
}  // namespace reel::app
