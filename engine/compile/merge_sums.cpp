// Pass 2. sum(a) + sum(b) + ... becomes sum(a + b + ...), whose additions fuse with the steps that
// make a and b. A bias that is used at every step of a loop has a gradient of this form.
#include <algorithm>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/view_rules.hpp>

namespace reel::compiler {
namespace {

// The first few terms keep their own sums: they may be unrelated, and better tiled apart.
constexpr int least_terms = 4;

class SumMerger {
 public:
  explicit SumMerger(Graph& graph)
      : graph_(graph),
        producers_(graph.producers()),
        uses_(graph.use_counts()),
        chains_(graph.values.size()) {}

  void run() {
    std::vector<std::vector<Step>> replacements(graph_.steps.size());
    for (std::size_t s = 0; s < graph_.steps.size(); ++s) {
      if (graph_.steps[s].as<Elementwise<Add>>()) merge(graph_.steps[s], replacements[s]);
    }
    std::vector<Step> steps;
    for (std::size_t s = 0; s < graph_.steps.size(); ++s) {
      if (replacements[s].empty()) steps.push_back(std::move(graph_.steps[s]));
      std::ranges::move(replacements[s], std::back_inserter(steps));
    }
    graph_.steps = std::move(steps);
    graph_.drop_dead_steps();
  }

 private:
  // A value that is `rest` + reshape(sum(`terms`)).
  struct Chain {
    int length = 0;
    int rest = -1;
    int terms = -1;
    const Step* sum = nullptr;
  };

  // The step that made `value` for one reader alone.
  const Step* maker(int value) const {
    return producers_[value] >= 0 && uses_[value] == 1 ? &graph_.steps[producers_[value]] : nullptr;
  }

  // `step` adds a new sum to a running total. Emits it anew if the sum can join the earlier ones.
  void merge(const Step& step, std::vector<Step>& steps) {
    const int total = step.inputs[0];
    const Type type = graph_.values[step.outputs[0]].type;
    const Step* sum = maker(step.inputs[1]);
    if (sum && sum->as<Reshape>()) sum = maker(sum->inputs[0]);
    if (!sum || sum->op->name() != "sum" || graph_.shape(step.inputs[1]) != type.shape) return;

    const Chain before = uses_[total] == 1 ? chains_[total] : Chain{};
    const Type wide = graph_.values[sum->inputs[0]].type;
    const bool alike = before.sum && graph_.shape(total) == type.shape &&
                       graph_.values[before.terms].type == wide &&
                       before.sum->op->settings() == sum->op->settings();
    Chain& chain = chains_[step.outputs[0]];
    chain = {alike ? before.length + 1 : 1, total, sum->inputs[0], sum};
    if (chain.length < least_terms) return;

    const auto emit = [&](const OpPointer& op, Ids inputs, Type result) {
      steps.push_back({op, std::move(inputs), {graph_.add_value(result)}});
      return steps.back().outputs[0];
    };
    chain.rest = before.rest;
    chain.terms = emit(step.op, {before.terms, sum->inputs[0]}, wide);
    const int summed = emit(sum->op, {chain.terms}, graph_.values[sum->outputs[0]].type);
    const int shaped = emit(std::make_shared<Reshape>(type.shape), {summed}, type);
    steps.push_back({step.op, {chain.rest, shaped}, step.outputs});
  }

  Graph& graph_;
  const Ids producers_;
  const Ids uses_;
  std::vector<Chain> chains_;
};

}  // namespace

void merge_sums(Graph& graph) { SumMerger(graph).run(); }

}  // namespace reel::compiler
