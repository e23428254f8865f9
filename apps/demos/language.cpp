// A causal transformer learns to compile arithmetic into postfix code for a stack machine, by
// predicting the next character of lines such as "(1+2)*3-4  =12+3*4-". It is never told about
// precedence or brackets, and is tested on expressions that it has not seen.
#include <fmt/core.h>

#include <algorithm>
#include <reel/apps/demos/monitor.hpp>
#include <reel/apps/frame/demo.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/generative/language_model.hpp>
#include <unordered_set>

namespace reel::app {
namespace {

constexpr std::string_view alphabet = "0123456789+-*/()= ";
constexpr Index prompt_length = 12, answer_length = 7;  // enough for four numbers

struct Expression {
  std::string infix, postfix;
  int precedence = 2;  // 0 for a sum, 1 for a product, 2 for a number
};

// `pick(n)` draws from 0 to n - 1. Brackets appear only where the order needs them.
Expression random_expression(int numbers, const std::function<int(int)>& pick) {
  if (numbers == 1) {
    const std::string digit(1, alphabet[pick(10)]);
    return {digit, digit};
  }
  const int on_left = 1 + pick(numbers - 1), operation = pick(4), precedence = operation / 2;
  const Expression left = random_expression(on_left, pick);
  const Expression right = random_expression(numbers - on_left, pick);
  const auto operand = [](const Expression& part, int least) {
    return part.precedence < least ? "(" + part.infix + ")" : part.infix;
  };
  const char symbol = alphabet[10 + operation];
  return {operand(left, precedence) + symbol + operand(right, precedence + 1),
          left.postfix + right.postfix + symbol, precedence};
}

// [count, prompt and answer]. No two rows are the same, so any split holds out unseen ones.
Tensor distinct_lines(Index count, Rng& rng) {
  std::vector<double> draws;
  const auto pick = [&](int bound) {
    if (draws.empty()) draws = rng.uniform({4096}).to_vector();
    const double draw = draws.back();
    draws.pop_back();
    return static_cast<int>(draw * bound);
  };
  std::unordered_set<std::string> seen;
  std::vector<Index> tokens;
  while (std::ssize(seen) < count) {
    const Expression made = random_expression(pick(4) == 0 ? 3 : 4, pick);
    if (!seen.insert(made.infix).second) continue;
    for (const char letter :
         fmt::format("{:{}}={:{}}", made.infix, prompt_length - 1, made.postfix, answer_length))
      tokens.push_back(static_cast<Index>(alphabet.find(letter)));
  }
  return tensor(tokens, {count, prompt_length + answer_length});
}

std::string text_of(const Tensor& tokens, Index row) {
  std::string text;
  for (const double token : select(tokens, 0, row).to_vector())
    text += alphabet[static_cast<std::size_t>(token)];
  return text;
}

void run(Demo& demo) {
  Rng rng(demo.seed);
  const Index tested = demo.choose(50, 1000, 5000);
  const Tensor lines = distinct_lines(tested + demo.choose(300, 8000, 100000), rng);
  const Tensor train = slice(lines, 0, tested, to_end), test = slice(lines, 0, 0, tested);
  const Tensor in_answer = broadcast_to(arange(lines.shape(1)) >= prompt_length, train.shape());

  prob::LanguageModel model(
      std::ssize(alphabet), lines.shape(1) - 1, rng,
      {.width = 32, .heads = 4, .blocks = 2, .hidden = 64, .dtype = DType::float32});
  const nn::History history =
      prob::train_language_model(model, {train, in_answer}, {},
                                 {.epochs = demo.choose(2, 6, 10),
                                  .batch_size = 32,
                                  .learning_rate = 0.01,
                                  .schedule = nn::warm_up(0.05, nn::cosine_decay()),
                                  .weight_decay = 0.1,
                                  .clip_norm = 1,
                                  .seed = demo.seed,
                                  .monitor = monitor("transformer")});

  const Tensor prompts = slice(test, 1, 0, prompt_length);
  const Tensor answers = slice(test, 1, prompt_length, to_end);
  const auto write = [&](double temperature) {
    return model.generate(prompts, answer_length, rng, {.temperature = temperature});
  };
  const auto is_right = [&](const Tensor& written) {
    return cast(all(written == answers, 1), DType::float64);
  };
  const Tensor greedy = write(0), hot = write(2);
  demo.metric("exact_match", mean(is_right(greedy)), "of unseen expressions, by likeliest tokens");
  demo.metric("exact_match_at_temperature_2", mean(is_right(hot)), "by sampling");
  demo.metric("train_loss", history.train_loss.back(), "nats a token");

  Rows examples;
  for (Index row = 0; row < 8; ++row) {
    examples.push_back({text_of(slice(prompts, 1, 0, -1), row), text_of(answers, row),
                        text_of(greedy, row), text_of(hot, row)});
  }
  demo.table("Unseen expressions", {"expression", "postfix", "model", "at temperature 2"},
             examples);

  demo.report.plot("Training", "epoch", "−log p of a token").history(history.train_loss).log_y();
  nn::Context evaluation;
  const Tensor log_p = model.log_probabilities(test, evaluation);
  demo.report.plot("Loss along the answer", "character of the answer", "−log p, on unseen lines")
      .history(-mean(slice(log_p, 1, prompt_length - 1, to_end), 0));
}

const bool registered = add_demo({
    .name = "language",
    .topic = Topic::other,
    .question = "A causal transformer translates arithmetic into postfix code",
    .run = run,
});

}  // namespace
}  // namespace reel::app
