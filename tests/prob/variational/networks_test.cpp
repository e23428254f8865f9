#include <reel/engine/io/checkpoint.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <reel/prob/variational/bayesian_network.hpp>
#include <reel/prob/variational/vae.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

using namespace prob;

TEST_CASE("a linear VAE reaches the likelihood of probabilistic PCA, in any units") {
  Rng rng(1);
  const Tensor noise = 0.5 * rng.normal({300, 6});
  const Tensor loadings = rng.normal({2, 6});
  const Tensor x = 500 + 100 * (matmul(rng.normal({300, 2}), loadings) + noise);
  Vae vae(x, rng, {.latent = 2, .hidden = {}});
  train_vae(
      vae, x, {},
      {.epochs = 1500, .batch_size = 0, .learning_rate = 0.03, .schedule = nn::cosine_decay()});
  const double best = mean(fit(Ppca{.components = 2}, x).log_density(x)).item();
  CHECK(std::abs(mean(vae.log_likelihood(x, rng, 200)).item() - best) < 0.02);
  CHECK(close(standard_deviation(vae.sample(20000, rng), 0), standard_deviation(x, 0), 0.05));

  const TemporaryFolder folder;
  save(folder.path("vae.safetensors"), vae);
  Vae loaded;
  load(folder.path("vae.safetensors"), loaded);
  CHECK(same_bits(loaded.decode(loaded.encode(x).mean), vae.decode(vae.encode(x).mean)));
}

TEST_CASE("a Bernoulli VAE's likelihoods sum to 1, and lie above its ELBO") {
  Rng rng(2);
  const Tensor all = matrix({{0, 0}, {0, 1}, {1, 0}, {1, 1}}, DType::float32);
  Vae vae(all, rng, {.latent = 1, .hidden = {8}, .decoder = Decoder::bernoulli});
  const Tensor equal = gather(all, 3 * rng.integers({256}, 2));
  const nn::History history = train_vae(vae, equal, equal, {.epochs = 150, .learning_rate = 0.02});
  const Tensor chances = exp(vae.log_likelihood(all, rng, 5000));
  CHECK(close(sum(chances), 1, 0.03));
  CHECK(chances.at({0}) + chances.at({3}) > 0.8);
  CHECK(mean(vae.log_likelihood(equal, rng, 100)).item() > -history.train_loss.back());
  CHECK(fails_with([&] { train_vae(vae, 2 * all, {}); }, {"from 0 to 1"}));
  CHECK(fails_with([&] { vae.encode(zeros({4, 3})); }, {"Vae", "2"}));
}

TEST_CASE("a Bayesian network finds the noise, and is less sure away from the data") {
  Rng rng(3);
  const Tensor x = rng.uniform({60}, -2, 2);
  const Tensor y = 100 + 10 * sin(x) + rng.normal({60});
  const Tensor inside = linspace(-1.5, 1.5, 7);
  for (Inference inference : {Inference::nuts, Inference::variational}) {
    const BayesianNetwork network = fit(
        BayesianMlp{
            .hidden = {4}, .inference = inference, .draws = 200, .chains = 2, .warmup = 150},
        x, y);
    const Prediction near = network.predict(inside);
    CHECK(close(near.mean - 10 * sin(inside), 100, 0.012));
    CHECK(close(mean(network.noise_sd), 1, 0.3));
    if (inference != Inference::nuts) continue;
    CHECK(network.r_hat < 1.1);
    CHECK(network.predict(tensor({6})).model_variance.item() >
          10 * max(near.model_variance).item());
  }
}

}  // namespace reel::testing
