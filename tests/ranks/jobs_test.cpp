// Chains, restarts and members spread over ranks: the results are one process's, bit for bit.
#include <atomic>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/tests/ranks/mpirun.hpp>

namespace reel::testing {
namespace {

using namespace prob;

// `work(calls)` gives a tensor, and counts the calls of its monitor: fewer, if work was shared.
template <class Work>
void check_shared(const Work& work) {
  std::atomic<Index> own_calls = 0;
  std::atomic<Index> all_calls = 0;
  const auto counting = [](std::atomic<Index>& calls) {
    return [&calls](const auto&...) { return ++calls > 0; };
  };
  CHECK(same_bits(work(counting(own_calls)), alone([&] { return work(counting(all_calls)); })));
  CHECK(own_calls > 0);
  CHECK(own_calls < all_calls);
}

Tensor log_density(const Tensor& x) { return -sum(square(square(x))); }

Tensor numbers_in(const Draws& draws) {
  return join({draws.free, draws.energy, join(nn::tensors_of(draws.states)),
               scalar(draws.states[1].step_size), scalar(draws.evaluations)});
}

void check_chains() {
  SamplerOptions options{.chains = 3, .warmup = 30, .draws = 20};
  check_shared([&](auto monitor) {
    Rng rng(1);
    options.monitor = monitor;
    return numbers_in(nuts(log_density, zeros({3}), rng, options));
  });

  // One rank's monitor stops them all, and they go on to the draws of an unbroken run.
  Rng rng(1);
  options.monitor = [left = this_rank() == 1 ? 20 : -1](Index, Index) mutable {
    return --left != 0;
  };
  Sampler sampler(Algorithm::nuts, make_target(log_density, zeros({3})), options);
  sampler.start(rng);
  CHECK_FALSE(sampler.run());
  CHECK(sampler.run());
  options.monitor = nullptr;
  const Draws unbroken =
      alone([&] { return nuts(log_density, zeros({3}), rng = Rng(1), options); });
  CHECK(same_bits(numbers_in(sampler.draws()), numbers_in(unbroken)));
}

void check_restarts(const Tensor& x, const Tensor& y) {
  check_shared([&](auto monitor) {
    return Tensor(fit(KMeans{.clusters = 5, .restarts = 5, .monitor = monitor}, x).centres);
  });
  check_shared([&](auto monitor) {
    return fit(GaussianMixture{.components = 2, .max_iterations = 9, .monitor = monitor}, x)
        .covariances();
  });
  check_shared([&](auto monitor) {
    const GpModel model = fit(GaussianProcess{.monitor = monitor}, x, y);
    return join({model.optima, model.mean(x)});
  });
}

void check_members(const nn::Examples& data) {
  const auto make = [](Rng& rng) { return nn::Mlp({2, 8, 1}, rng, {.activation = sin}); };
  const auto loss = [](const nn::Mlp& model, const nn::Examples& batch) {
    return nn::mse(flatten(model(batch.x)), batch.y);
  };
  check_shared([&](auto monitor) {
    const auto [ensemble, histories] = nn::train_ensemble(
        3, make, loss, data, data, {.epochs = 4, .batch_size = 16, .monitor = monitor});
    return join({ensemble(data.x), tensor(histories[1].validation_loss)});
  });
}

}  // namespace

TEST_CASE("two ranks get the chains and restarts and members of one process") {
  check_on_ranks(2, [] {
    const Tensor x = Rng(1).normal({60, 2});
    const Tensor y = sin(sum(x, 1)) + 0.1 * Rng(2).normal({60});
    check_chains();
    check_restarts(x, y);
    check_members({x, y});
  });
}

}  // namespace reel::testing
