// A product is linear in each side, so once a b is known, (c a) b is just c times it. Terms that
// enter a loss with constant weights, as u_t and u_xx do in u_t - c u_xx, send back gradients that
// are multiples of each other all the way down, and one chain of products serves them both.
#include <cmath>
#include <map>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/creation.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <tuple>

namespace reel::compiler {
namespace {

// `factor` times the value `base`.
struct Multiple {
  int base = 0;
  double factor = 1;
};

// Beyond this, one of two multiples might overflow or vanish while the other does not.
bool is_moderate(double factor) { return std::abs(std::log2(std::abs(factor))) < 20; }

}  // namespace

void share_multiples(Graph& graph) {
  std::vector<Multiple> multiples;
  for (int value = 0; value < std::ssize(graph.values); ++value) multiples.push_back({value});
  // By the op and its inputs' bases: the first such product, and the factor that it includes.
  std::map<std::tuple<const Op*, int, int>, Multiple> products;

  for (Step& step : graph.steps) {
    const int result = step.outputs[0];
    const Type type = graph.values[result].type;
    if (!is_floating(type.dtype)) continue;
    const auto scale = [&](int input, double factor) {
      const Multiple scaled{multiples[input].base, multiples[input].factor * factor};
      if (graph.shape(input) == type.shape && std::isnormal(scaled.factor))
        multiples[result] = scaled;
    };
    if (step.as<Elementwise<Negate>>()) scale(step.inputs[0], -1);
    const bool is_elementwise = step.as<Elementwise<Multiply>>() != nullptr;
    if (!is_elementwise && !step.as<Matmul>()) continue;
    if (is_elementwise && graph.number(step.inputs[0])) std::swap(step.inputs[0], step.inputs[1]);
    if (const auto number = graph.number(step.inputs[1]); number && is_elementwise) {
      scale(step.inputs[0], *number);
      continue;
    }

    const Multiple a = multiples[step.inputs[0]];
    const Multiple b = multiples[step.inputs[1]];
    const auto [first, is_new] = products.try_emplace({step.op.get(), a.base, b.base},
                                                      Multiple{result, a.factor * b.factor});
    const Multiple shared{first->second.base, a.factor * b.factor / first->second.factor};
    if (is_new || !is_moderate(shared.factor)) continue;
    const int factor = graph.add_value(Type{type.dtype, {}});
    graph.values[factor].constant = scalar(shared.factor, type.dtype);
    step = {the_op<Elementwise<Multiply>>(), {shared.base, factor}, {result}};
    multiples[result] = shared;
  }
  graph.drop_dead_steps();
}

}  // namespace reel::compiler
