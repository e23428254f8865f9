// A product is linear in each side, so once a b is known, (c a) b is just c times it. Terms that
// enter a loss with constant weights, as u_t and u_xx do in u_t - c u_xx, send back gradients that
// are multiples of each other all the way down, and one chain of products serves them both.
#include <map>
#include <reel/engine/compile/multiples.hpp>
#include <reel/engine/compile/passes.hpp>
#include <reel/engine/ops/matmul.hpp>
#include <tuple>

namespace reel::compiler {

void share_multiples(Graph& graph) {
  std::vector<Multiple> multiples;
  for (int value = 0; value < std::ssize(graph.values); ++value) multiples.push_back({value});
  // By the op and its inputs' bases: the first such product, and the factor that it includes.
  std::map<std::tuple<const Op*, int, int>, Multiple> products;

  for (Step& step : graph.steps) {
    const int result = step.outputs[0];
    if (!is_floating(graph.values[result].type.dtype)) continue;
    if (const std::optional<Multiple> own = as_multiple(graph, step)) {
      const Multiple scaled{multiples[own->base].base, multiples[own->base].factor * own->factor};
      if (std::isnormal(scaled.factor)) multiples[result] = scaled;
      continue;
    }
    if (!step.as<Elementwise<Multiply>>() && !step.as<Matmul>()) continue;

    const Multiple a = multiples[step.inputs[0]];
    const Multiple b = multiples[step.inputs[1]];
    const auto [first, is_new] = products.try_emplace({step.op.get(), a.base, b.base},
                                                      Multiple{result, a.factor * b.factor});
    const Multiple shared{first->second.base, a.factor * b.factor / first->second.factor};
    if (is_new || !is_moderate(shared.factor)) continue;
    step = scaling(graph, shared, result);
    multiples[result] = shared;
  }
  graph.drop_dead_steps();
}

}  // namespace reel::compiler
