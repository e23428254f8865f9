#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/io/npy.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/normalization.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/prob/generative/diffusion.hpp>
#include <reel/prob/generative/flow.hpp>
#include <reel/prob/generative/gan.hpp>
#include <reel/prob/generative/language_model.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/prob/optimization/optimizer.hpp>
#include <reel/prob/surrogates/surrogate.hpp>
#include <reel/prob/variational/vae.hpp>
#include <reel/tests/formats/versions.hpp>

namespace reel::testing {
namespace {

using namespace prob;

Tensor points() { return reshape(sin(square(arange(24, DType::float64))), {12, 2}); }
Tensor heights() { return sum(points() * tensor({1, -2}), 1) + square(select(points(), 1, 0)); }

// The file holds a tree and the answers that `use` gave from it. A default tree is loaded.
template <class Make, class Use>
void check_kept(const std::string& name, const Make& make, const Use& use) {
  using Tree = decltype(make());
  const auto write = [&](const std::string& path) {
    Tree tree = make();
    Tree copy = tree;
    save(path, std::pair{tree, join(use(copy))});
  };
  in_every_version(name + ".safetensors", write, [&](const std::string& path) {
    std::pair<Tree, Tensor> kept;
    load(path, kept);
    CHECK(close(join(use(kept.first)), kept.second, 1e-8));
  });
}

// Many layers start at zero or one, which would hide a member that was not loaded.
template <class Tree>
Tree stirred(Tree tree) {
  Rng rng(7);
  update_parameters(tree, [&](const Tensor& weights, std::size_t /*number*/) {
    return weights + 0.1 * rng.normal(weights.shape());
  });
  return tree;
}

struct Network {
  nn::Conv conv;
  nn::BatchNorm norm;
  nn::Mlp head;

  Tensor operator()(const Tensor& x, nn::Context& context) const {
    return head(reshape(norm(conv(unsqueeze(x, 2)), context), {x.shape(0), -1}));
  }
};

Tensor network_loss(const Network& network, const nn::Examples& batch, nn::Context& context) {
  return nn::mse(network(batch.x, context), batch.y);
}

void train_until(nn::Training<Network>& run, Index step) {
  const nn::Examples data{points(), unsqueeze(heights(), 1)};
  const auto monitor = [&](const nn::TrainProgress& now) { return now.step < step; };
  fit(run, network_loss, data, data, {.epochs = 2, .batch_size = 4, .monitor = monitor});
}

}  // namespace

TEST_CASE("arrays of every version open") {
  const NamedTensors arrays{{"double", points()},
                            {"float", tensor({0.5, -2}, DType::float32)},
                            {"whole", indices({-1, Index{1} << 60})},
                            {"truth", indices({0, 3}) > 1}};
  const auto check = [&](const NamedTensors& found) {
    for (const auto& [name, array] : arrays) {
      CHECK(find_tensor(found, name).dtype() == array.dtype());
      CHECK(close(find_tensor(found, name), array));
    }
  };
  using Path = const std::string&;
  in_every_version(
      "array.npy", [](Path path) { write_npy(path, points()); },
      [](Path path) { CHECK(close(read_npy(path), points())); });
  in_every_version(
      "arrays.npz", [&](Path path) { write_npz(path, arrays); },
      [&](Path path) { check(read_npz(path)); });
  in_every_version(
      "arrays.safetensors", [&](Path path) { write_safetensors(path, {arrays}); },
      [&](Path path) { check(read_safetensors(path).tensors); });
}

TEST_CASE("a training run of every version goes on from the middle of an epoch") {
  const auto make = [] {
    Rng rng(1);
    nn::Training<Network> run{{nn::Conv(1, 2, {3}, rng, {.stride = 2, .padding = 2, .bias = false}),
                               nn::BatchNorm(2), nn::Mlp({4, 3, 1}, rng, {nn::gelu})}};
    train_until(run, 4);
    return run;
  };
  check_kept("training", make, [](nn::Training<Network>& run) {
    train_until(run, 100);
    return Tensors{nn::evaluate(run.model, points()), tensor(run.history.train_loss)};
  });
}

TEST_CASE("chains of every version resume") {
  const Target target =
      make_target([](const Tensor& x) { return -sum(square(x - 3)) / 2; }, zeros({2}));
  Rng rng(2);
  const auto make = [&] {
    return sample(Algorithm::nuts, target, rng, {.chains = 2, .warmup = 150, .draws = 5}).states;
  };
  check_kept("chains", make, [&](std::vector<ChainState>& states) {
    const auto more = sample(Algorithm::nuts, target, rng, {.draws = 200, .resume = states});
    CHECK(close(mean(more.free), 3, 0.1));
    ChainState& last = states.at(1);
    return Tensors{last.position, last.scales, scalar(last.step_size), last.rng.uniform({2})};
  });
}

TEST_CASE("an optimiser of every version knows its runs") {
  const auto make = [] {
    BayesianOptimizer optimizer({Input::uniform("a", -1, 1), Input::log_uniform("b", 0.1, 10)},
                                {.maximize = true, .noise_sd = 0.1, .initial_runs = 20});
    optimizer.tell(optimizer.ask(12), heights());
    optimizer.ask();
    return optimizer;
  };
  check_kept("optimizer", make, [](BayesianOptimizer& optimizer) {
    return Tensors{optimizer.points(), optimizer.outputs(), optimizer.pending(), optimizer.ask()};
  });
}

TEST_CASE("surrogates of every version predict") {
  const auto make = [] {
    std::vector<SurrogateModel> models;
    for (const Surrogate& method :
         std::vector<Surrogate>{SparseGaussianProcess{.inducing = 4}, PolynomialChaos{},
                                RadialBasis{}, Networks{.hidden = {3}, .members = 2}}) {
      models.push_back(fit(method, points(), heights()));
    }
    return models;
  };
  check_kept("surrogates", make, [](const std::vector<SurrogateModel>& models) {
    Tensors answers;
    for (const SurrogateModel& model : models) answers.push_back(model.mean(0.9 * points()));
    return answers;
  });
}

TEST_CASE("generative models of every version give the same draws") {
  const auto make = [] {
    Rng rng(3);
    return stirred(std::tuple{Flow(points(), rng, {.couplings = 2, .hidden = {3}}),
                              Gan(points(), rng, {.latent = 2, .hidden = {3}}),
                              Diffusion(points(), rng, {.width = 4, .blocks = 1}),
                              Vae(points(), rng, {.hidden = {3}, .activation = nn::silu}),
                              LanguageModel(5, 4, rng, {.width = 4, .heads = 2, .blocks = 1})});
  };
  check_kept("generative", make, [](const auto& models) {
    const auto& [flow, gan, diffusion, vae, language] = models;
    Rng rng(4);
    return Tensors{flow.sample(3, rng), gan.sample(3, rng), diffusion.sample(3, rng),
                   vae.sample(3, rng), language.log_density(unsqueeze(indices({0, 3, 1, 4}), 0))};
  });
}

}  // namespace reel::testing
