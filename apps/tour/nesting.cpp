// Chapter 5 of the tour: docs/tour/05-nesting.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/jacobian.hpp>
#include <reel/engine/ops.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

void second_derivative() {
  Tape tape;
  const Tensor x = tape.watch(scalar(2));
  const Tensor slope = tape.gradient(x * sin(x), x);
  std::cout << tape;
  show("curvature", tape.gradient(slope, x));
}

// (r, angle) -> (x, y).
Tensor cartesian(const Tensor& polar) {
  const Tensor r = select(polar, 0, 0);
  const Tensor angle = select(polar, 0, 1);
  return stack({r * cos(angle), r * sin(angle)});
}

void both_modes() {
  const Tensor at = tensor({2, 0.5});
  show("J", jacobian(cartesian, at));
  show("first row", vjp(cartesian, at, tensor({1, 0})).derivative);
  show("first column", jvp(cartesian, at, tensor({1, 0})).derivative);
}

void forward_by_hand() {
  Tape tape;
  const Tensor x = tape.watch(tensor({2, 0.5}));
  const Tensor v = tape.watch(zeros({2}));  // any value will do
  const Tensor g = tape.gradient(dot(v, cartesian(x)), x);
  show("first column", tape.gradient(dot(g, tensor({1, 0})), v));
}

void taylor() {
  Tape tape;
  const Tensor x = tape.watch(scalar(0));
  Tensor term = tan(x);
  for (int n = 1; n <= 5; ++n) {
    term = tape.gradient(term, x) / n;
    fmt::print("x^{}: {:<9.6g} after {} nodes\n", n, term.item(), tape.recording().nodes.size());
  }
}

void newton() {
  const auto f = [](const Tensor& x) { return exp(x) - 2 * x; };
  Tensor x = scalar(0);
  for (int i = 0; i < 5; ++i) {
    x -= grad(f)(x) / grad(grad(f))(x);
    show("x", x);
  }
}

void confusion() {
  const auto outer = [](const Tensor& x) {
    const auto inner = [&](const Tensor& y) { return x + y; };
    return x * grad(inner, x);
  };
  show("answer", grad(outer, scalar(7)));
}

}  // namespace

int main() {
  section("A second derivative", second_derivative);
  section("Rows and columns", both_modes);
  section("Forward mode by hand", forward_by_hand);
  section("Exercise 1", newton);
  section("Exercise 2", taylor);
  section("Exercise 3", confusion);
}
