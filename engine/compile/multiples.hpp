// What the passes that use linearity share: values that differ only by a constant factor.
#pragma once

#include <cmath>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/ops/arithmetic_rules.hpp>
#include <reel/engine/ops/creation.hpp>

namespace reel::compiler {

// `factor` times the value `base`.
struct Multiple {
  int base = 0;
  double factor = 1;
};

// Beyond this, one of two multiples might overflow or vanish while the other does not.
inline bool is_moderate(double factor) { return std::abs(std::log2(std::abs(factor))) < 20; }

// The result of a step that only negates its input, or multiplies it by a number.
inline std::optional<Multiple> as_multiple(const Graph& graph, const Step& step) {
  if (step.as<Elementwise<Negate>>()) return Multiple{step.inputs[0], -1};
  for (int side = 0; side < 2 && step.as<Elementwise<Multiply>>(); ++side) {
    const std::optional<double> number = graph.number(step.inputs[1 - side]);
    if (number && graph.shape(step.inputs[side]) == graph.shape(step.outputs[0]))
      return Multiple{step.inputs[side], *number};
  }
  return {};
}

// The step that makes `result` from `multiple`.
inline Step scaling(Graph& graph, const Multiple& multiple, int result) {
  const DType dtype = graph.values[result].type.dtype;
  const int factor = graph.add_value(Type{dtype, {}});
  graph.values[factor].constant = scalar(multiple.factor, dtype);
  return {the_op<Elementwise<Multiply>>(), {multiple.base, factor}, {result}};
}

}  // namespace reel::compiler
