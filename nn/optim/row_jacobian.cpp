// If z = x W has the gradient g, that of W is x' g: the sum over rows of outer(x[i], g[i]). A sweep
// has x and g at hand, so leaving out that sum gives each row's own gradient.
#include <reel/engine/backward.hpp>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/optim/row_jacobian.hpp>

namespace reel::nn {
namespace {

// The gradient of z = x W is left' right, and for x W' the two change places. A bias has no `left`.
struct Use {
  Tensor left, right;
};

Tensor sum_of_uses(const std::vector<Use>& uses, Index rows, Index size) {
  if (uses.empty()) return zeros({rows, size});
  Tensors lefts;
  Tensors rights;
  for (const auto& [left, right] : uses) {
    lefts.push_back(left.defined() ? left : ones({rows, 1}, right.dtype()));
    rights.push_back(right);
  }
  return reshape(matmul(transpose(stack(lefts, 1)), stack(rights, 1)), {rows, size});
}

}  // namespace

Tensor row_jacobian(Tape& tape, const Tensor& y, const Tensors& parameters) {
  Recording& recording = tape.recording();
  const auto number = [](const Tensor& value) { return value.contents().origin.value; };
  const auto maker = [&](const Tensor& value) -> const Node& {
    return recording.nodes[value.contents().origin.node];
  };
  std::vector<std::vector<Use>> uses(parameters.size());
  const auto note = [&](const Backward& step, const Tensor& input, const Tensor&, const Tensor&) {
    const std::string_view op = maker(step.output()).op->name();
    if (op == "transpose") return;
    Tensor source = input;
    bool transposed = false;
    for (; maker(source).op->name() == "transpose"; transposed = !transposed) {
      source = maker(source).inputs[0];
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (number(parameters[i]) != number(source)) continue;
      const Tensor& g = step.gradient();
      if (op == "matmul" && &input == &step.inputs[1] && g.rank() == 2) {
        uses[i].push_back(transposed ? Use{g, step.inputs[0]} : Use{step.inputs[0], g});
      } else if (op == "add" && g.shape() == Shape{y.size(), source.size()}) {
        uses[i].push_back({.right = g});
      } else {
        fail("row_jacobian", "needs parameters that enter as x W or x + b, got one in `{}`.", op);
      }
    }
  };
  sweep(recording, {y}, {ones_like(y)}, parameters, false, note);

  Tensors blocks;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    blocks.push_back(sum_of_uses(uses[i], y.size(), parameters[i].size()));
  }
  return concat(blocks, 1);
}

}  // namespace reel::nn
