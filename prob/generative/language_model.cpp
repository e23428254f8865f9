#include <reel/engine/ops.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/nn/train/train.hpp>
#include <reel/prob/distributions/discrete.hpp>
#include <reel/prob/generative/language_model.hpp>

namespace reel::prob {
namespace {

void require_tokens(const Tensor& tokens, Index shortest) {
  if (tokens.dtype() == DType::int64 && tokens.rank() == 2 && tokens.shape(1) >= shortest) return;
  fail("LanguageModel", "needs int64 tokens [rows, length] with a length of at least {}, got {}.",
       shortest, tokens.type());
}

}  // namespace

Tensor sampling_log_probabilities(const Tensor& logits, const TokenSampling& options) {
  if (!(options.temperature >= 0) || options.top_k < 0 ||
      !(options.top_p > 0 && options.top_p <= 1)) {
    fail("sampling",
         "needs a temperature and a top_k of 0 or more and a top_p in (0, 1], got {}, {} and {}.",
         options.temperature, options.top_k, options.top_p);
  }
  const bool greedy = options.temperature == 0;
  const Index top_k = greedy ? 1 : options.top_k;
  const Tensor order = argsort(-logits), ranks = argsort(order);  // rank 0 is the likeliest
  Tensor kept = greedy ? logits : logits / options.temperature;
  if (top_k > 0) kept = where(ranks < top_k, kept, -INFINITY);
  if (options.top_p < 1) {
    const Tensor sorted = gather_along(softmax(kept), order, -1);
    const Tensor of_likelier = gather_along(cumsum(sorted) - sorted, ranks, -1);
    kept = where(of_likelier < options.top_p, kept, -INFINITY);
  }
  return log_softmax(kept);
}

LanguageModel::LanguageModel(Index vocabulary, Index length, Rng& rng,
                             const LanguageModelOptions& options) {
  if (std::min({vocabulary, length, options.width, options.blocks}) < 1) {
    fail("LanguageModel",
         "needs a vocabulary, length, width and block count of at least 1, got {}, {}, {} and {}.",
         vocabulary, length, options.width, options.blocks);
  }
  embedding = nn::Embedding(vocabulary, options.width, rng, options.dtype);
  positions = rng.normal({length, options.width}, options.dtype);
  const nn::TransformerOptions block{.hidden = options.hidden,
                                     .activation = relu,
                                     .dropout = options.dropout,
                                     .dtype = options.dtype};
  for (Index i = 0; i < options.blocks; ++i)
    blocks.emplace_back(options.width, options.heads, rng, block);
  norm = nn::LayerNorm(options.width, {.dtype = options.dtype});
  output = nn::Linear(options.width, vocabulary, rng, {.dtype = options.dtype});
}

Tensor LanguageModel::operator()(const Tensor& tokens, nn::Context& context) const {
  require_tokens(tokens, 1);
  const Index given = tokens.shape(1);
  if (given > length()) fail("LanguageModel", "sees at most {} tokens, got {}.", length(), given);
  const Tensor mask = nn::causal_mask(given);
  Tensor hidden = embedding(tokens) + slice(positions, 0, 0, given);
  for (const auto& block : blocks) hidden = block(hidden, context, mask);
  return output(norm(hidden));
}

Tensor LanguageModel::log_probabilities(const Tensor& tokens, nn::Context& context) const {
  require_tokens(tokens, 2);
  const Tensor logits = (*this)(slice(tokens, 1, 0, -1), context);
  const Tensor next = nn::label_positions("LanguageModel", logits, slice(tokens, 1, 1, to_end));
  return squeeze(gather_along(log_softmax(logits), unsqueeze(next, 2), 2), 2);
}

Tensor LanguageModel::log_density(const Tensor& tokens) const {
  nn::Context evaluation;
  return sum(log_probabilities(tokens, evaluation), 1);
}

Tensor LanguageModel::generate(const Tensor& prompts, Index count, Rng& rng,
                               const TokenSampling& options) const {
  require_tokens(prompts, 1);
  if (count < 0) fail("generate", "needs a count of 0 or more, got {}.", count);
  if (options.stop && (*options.stop < 0 || *options.stop >= output.weight.shape(1))) {
    fail("generate", "needs a stop token from 0 to {}, got {}.", output.weight.shape(1) - 1,
         *options.stop);
  }
  const Untaped untaped;
  Tensor tokens = prompts, next;
  for (Index i = 0; i < count; ++i) {
    const Tensor seen = slice(tokens, 1, std::max<Index>(0, tokens.shape(1) - length()), to_end);
    const Tensor logits = select(nn::evaluate(*this, seen), 1, -1);
    const auto choice = Categorical::from_logits(sampling_log_probabilities(logits, options));
    const Tensor drawn = cast(choice.sample(rng), DType::int64);
    next = options.stop && i > 0 ? where(next == *options.stop, next, drawn) : drawn;
    tokens = concat({tokens, unsqueeze(next, 1)}, 1);
  }
  return slice(tokens, 1, prompts.shape(1), to_end);
}

Tensor next_token_loss(const LanguageModel& model, const Sequences& batch, nn::Context& context) {
  const Tensor log_p = model.log_probabilities(batch.tokens, context);
  if (!batch.scored.defined()) return -mean(log_p);
  if (batch.scored.dtype() != DType::boolean || batch.scored.shape() != batch.tokens.shape()) {
    fail("next_token_loss", "needs `scored` to be bool {}, like the tokens, got {}.",
         batch.tokens.shape(), batch.scored.type());
  }
  const Tensor weights = cast(slice(batch.scored, 1, 1, to_end), log_p.dtype());
  return -sum(weights / maximum(sum(weights), 1) * log_p);
}

nn::History train_language_model(LanguageModel& model, const Sequences& data,
                                 const Sequences& validation, const nn::TrainOptions& options) {
  return nn::train(model, next_token_loss, data, validation, options);
}

}  // namespace reel::prob
