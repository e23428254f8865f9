// Chapter 3 of the tour: docs/tour/03-sweep.md.
#include <ranges>
#include <reel/apps/tour/show.hpp>
#include <reel/engine/backward.hpp>
#include <reel/engine/explain/sweep_trace.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

Tensor own_gradient(const Tape& tape, const Tensor& y, const Tensor& x) {
  const Untaped untaped;                               // do not record the sweep itself
  const Dependence dependence(tape.recording(), {x});  // numbers the values that depend on x
  Tensors gradients(dependence.slots(), scalar(0));
  gradients[dependence.slot(y)] = scalar(1);

  for (const Node& node : tape.recording().nodes | std::views::reverse) {
    if (!dependence.contains(node.outputs[0])) continue;
    const Tensors incoming{gradients[dependence.slot(node.outputs[0])]};
    const Backward step{node.inputs, node.outputs, incoming, dependence};
    const Tensors parts = node.op->backward(step);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (!step.needs(i)) continue;
      const Index slot = dependence.slot(node.inputs[i]);
      gradients[slot] += parts[i];
      show(fmt::format("{} adds to g{}", node.op->name(), slot), parts[i]);
    }
  }
  return gradients[dependence.slot(x)];
}

void own_sweep() {
  Tape tape;
  const Tensor x = tape.watch(scalar(2));
  const Tensor y = x * sin(x);
  show("dy/dx", own_gradient(tape, y, x));
}

struct Point {
  Tensor x, y;
};

Tensor height(const Point& p) { return p.x * p.y + square(p.x); }

void transform() {
  const auto [value, gradient] = value_and_grad(height, Point{scalar(3), scalar(5)});
  show("height", value);
  show("d/dx", gradient.x);
  show("d/dy", gradient.y);
}

void by_hand() {
  Tape tape;
  const Tensor x = tape.watch(scalar(3));
  const Tensor y = x / (x + 1);
  std::cout << tape << trace_sweep(tape, y, {x});
}

void many_paths() {
  Tape tape;
  const Tensor x = tape.watch(scalar(1));
  Tensor y = x;
  for (int i = 0; i < 50; ++i) y = y + y;
  show("nodes", tape.recording().nodes.size());
  show("dy/dx", tape.gradient(y, x));
}

void unused_branch() {
  const auto blended = [](const Tensor& x) { return step(x) * sqrt(x) + step(-x) * x; };
  const auto chosen = [](const Tensor& x) { return where(x > 0, sqrt(x), x); };
  show("blended", grad(blended, scalar(-1)));
  show("chosen", grad(chosen, scalar(-1)));
}

}  // namespace

int main() {
  section("A sweep of our own", own_sweep);
  section("grad", transform);
  section("Exercise 1", by_hand);
  section("Exercise 2", many_paths);
  section("Exercise 3", unused_branch);
}
