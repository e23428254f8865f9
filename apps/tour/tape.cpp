// Chapter 2 of the tour: docs/tour/02-tape.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/tape.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

void first_tape() {
  Tape tape;
  const Tensor x = tape.watch(scalar(2));
  const Tensor y = x * sin(x);
  std::cout << tape;
  show("dy/dx", tape.gradient(y, x));
}

void loop() {
  Tape tape;
  const Tensor x = tape.watch(scalar(9));
  Tensor root = x;
  while (abs(root * root - x).item() > 1e-12) root = (root + x / root) / 2;
  show("root", root);
  show("nodes", tape.recording().nodes.size());
  show("slope", tape.gradient(root, x));
}

void constants() {
  Tape tape;
  const Tensor c = scalar(3);
  const Tensor x = tape.watch(scalar(2));
  const Tensor y = exp((c * c + 1) * x - 20);
  std::cout << tape;
  show_error([&] { return tape.gradient(y, c); });
}

void leaving_the_tape() {
  Tape tape;
  const Tensor x = tape.watch(scalar(3));
  show("x * x", tape.gradient(x * x, x));
  show("x * x.item()", tape.gradient(x * x.item(), x));
  show("x * stop_gradient(x)", tape.gradient(x * stop_gradient(x), x));
}

void readers() {
  Tape tape;
  const Tensor x = tape.watch(scalar(2));
  const Tensor y = sin(x * exp(x)) + x;
  for (const Node& node : tape.recording().nodes) {
    for (const Tensor& input : node.inputs) {
      if (&input.contents() == &x.contents()) show("x is read by", node.op->name());
    }
  }
}

}  // namespace

int main() {
  section("A first tape", first_tape);
  section("A loop", loop);
  section("Exercise 1", constants);
  section("Exercise 2", leaving_the_tape);
  section("Exercise 3", readers);
}
