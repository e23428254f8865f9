#include <reel/engine/io/checkpoint.hpp>
#include <reel/prob/generative/language_model.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
using namespace prob;
namespace {

LanguageModel small_model(Rng& rng) { return {3, 4, rng, {.width = 8, .heads = 2}}; }

}  // namespace

TEST_CASE("a token changes no prediction before it") {
  Rng rng(1);
  const LanguageModel model = small_model(rng);
  const Tensor logits = nn::evaluate(model, matrix({{0, 1, 2, 0}, {0, 1, 0, 1}}, DType::int64));
  const Tensor change = abs(select(logits, 0, 0) - select(logits, 0, 1));
  CHECK(close(slice(change, 0, 0, 2), 0, 0));
  CHECK(min(slice(change, 0, 2, 4)).item() > 0);
}

TEST_CASE("the probabilities of all continuations add up to 1, and sampling follows them") {
  Rng rng(2);
  const LanguageModel model = small_model(rng);
  std::vector<Index> every;
  for (Index i = 0; i < 27; ++i) every.insert(every.end(), {1, i / 9, i / 3 % 3, i % 3});
  const Tensor probabilities = exp(model.log_density(tensor(every, {27, 4})));
  CHECK(close(sum(probabilities), 1));

  const Tensor drawn = model.generate(ones({5000, 1}, DType::int64), 3, rng);
  const Tensor frequencies = mean(one_hot(sum(drawn * indices({9, 3, 1}), 1), 27), 0);
  CHECK(max(abs(frequencies - probabilities) / sqrt(probabilities / 5000)).item() < 4.5);
}

TEST_CASE("temperature, top-k and top-p give the stated distributions") {
  const auto gives = [](const TokenSampling& options, std::initializer_list<double> weights) {
    const Tensor p = exp(sampling_log_probabilities(log(matrix({{2, 4, 1, 3}})), options));
    return close(flatten(p), tensor(weights) / sum(tensor(weights)));
  };
  CHECK(gives({}, {2, 4, 1, 3}));
  CHECK(gives({.temperature = 0.5}, {4, 16, 1, 9}));
  CHECK(gives({.temperature = 0}, {0, 1, 0, 0}));
  CHECK(gives({.top_k = 2}, {0, 4, 0, 3}));
  CHECK(gives({.top_p = 0.75}, {2, 4, 0, 3}));
  CHECK(gives({.top_k = 2, .top_p = 0.5}, {0, 1, 0, 0}));
  CHECK(fails_with([&] { gives({.top_p = 0}, {}); }, {"top_p in (0, 1]"}));
}

TEST_CASE("the loss counts only scored tokens") {
  Rng rng(3);
  const LanguageModel model = small_model(rng);
  const Tensor tokens = rng.integers({6, 5}, 3);
  nn::Context evaluation;
  const Tensor loss =
      next_token_loss(model, {tokens, broadcast_to(arange(5) < 3, {6, 5})}, evaluation);
  CHECK(close(loss, -mean(model.log_density(slice(tokens, 1, 0, 3))) / 2));
  CHECK(fails_with([&] { model.log_density(rng.integers({1, 6}, 3)); }, {"at most 4 tokens"}));
  CHECK(fails_with([&] { model.log_density(zeros({1, 3})); }, {"int64 tokens"}));
}

TEST_CASE("a trained and reloaded model counts on past its length, until a stop token") {
  Rng rng(4);
  LanguageModel model = small_model(rng), loaded;
  const Tensor cycles = matrix({{0, 1, 2, 0, 1}, {1, 2, 0, 1, 2}, {2, 0, 1, 2, 0}}, DType::int64);
  const nn::History history =
      train_language_model(model, {cycles}, {}, {.epochs = 60, .learning_rate = 0.02});
  CHECK(history.eager_reason.empty());
  const TemporaryFolder folder;
  save(folder.path("model.safetensors"), model);
  load(folder.path("model.safetensors"), loaded);
  const auto continued = [&](const TokenSampling& options) {
    return flatten(loaded.generate(matrix({{2}}, DType::int64), 7, rng, options));
  };
  CHECK(close(continued({.temperature = 0}), indices({0, 1, 2, 0, 1, 2, 0})));
  CHECK(close(continued({.temperature = 0, .stop = 2}), indices({0, 1, 2, 2, 2, 2, 2})));
}

}  // namespace reel::testing
