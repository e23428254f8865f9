// A causal transformer (Radford and others, 2018). Each position sees only those before it and
// predicts the next token, so one pass gives every factor of
//   p(tokens) = p(second | first) p(third | first, second) ...
//
//   LanguageModel model(vocabulary, length, rng);
//   train_language_model(model, {tokens}, {}, {.epochs = 20});
//   Tensor continued = model.generate(prompts, 10, rng, {.temperature = 0.8, .top_k = 5});
#pragma once

#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/train/history.hpp>

namespace reel::prob {

struct LanguageModelOptions {
  Index width = 64;
  Index heads = 4;
  Index blocks = 2;
  Index hidden = 0;  // the width inside each block's MLP; 0 for four times `width`
  double dropout = 0;
  DType dtype = DType::float64;
};

struct TokenSampling {
  double temperature = 1;     // divides the logits; 0 always takes the likeliest token
  Index top_k = 0;            // keeps only this many of the likeliest tokens; 0 for all
  double top_p = 1;           // and of those, the fewest that have this much of their probability
  std::optional<Index> stop;  // a row that draws this token repeats it from then on
};

// The log probabilities [rows, vocabulary] from which a token is drawn; -infinity for one left out.
Tensor sampling_log_probabilities(const Tensor& logits, const TokenSampling& options);

// Tokens are int64 [rows, length], from 0 to vocabulary - 1.
class LanguageModel {
 public:
  LanguageModel() = default;
  // It sees at most `length` tokens at once.
  LanguageModel(Index vocabulary, Index length, Rng& rng, const LanguageModelOptions& options = {});

  Index length() const { return positions.shape(0); }

  // [rows, length, vocabulary]: at each position, the logits of the next token.
  Tensor operator()(const Tensor& tokens, nn::Context& context) const;

  // [rows, length - 1]: log p of each token but the first, given those before it.
  Tensor log_probabilities(const Tensor& tokens, nn::Context& context) const;
  Tensor log_density(const Tensor& tokens) const;  // [rows]: their sum

  // [rows, count]: what follows the prompts. Each token is drawn given the last `length()` ones.
  Tensor generate(const Tensor& prompts, Index count, Rng& rng,
                  const TokenSampling& options = {}) const;

  constexpr auto fields() { return std::tie(embedding, positions, blocks, norm, output); }

  nn::Embedding embedding;
  Tensor positions;  // [length, width], learned
  std::vector<nn::TransformerBlock> blocks;
  nn::LayerNorm norm;
  nn::Linear output;
};

struct Sequences {
  Tensor tokens;
  Tensor scored;  // bool, shaped like `tokens`: false for prompts and padding. Undefined for all
};

// The mean of -log p over the scored tokens. A row's first token is never scored.
Tensor next_token_loss(const LanguageModel& model, const Sequences& batch, nn::Context& context);

// `validation` may be empty.
nn::History train_language_model(LanguageModel& model, const Sequences& data,
                                 const Sequences& validation, const nn::TrainOptions& options = {});

}  // namespace reel::prob
