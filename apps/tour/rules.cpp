// Chapter 4 of the tour: docs/tour/04-rules.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

void bias() {
  const Tensor a = matrix({{1, 2, 3}, {4, 5, 6}});
  const Tensor g = matrix({{1, 2, 3}, {10, 20, 30}});
  const auto add_to_a = [&](const Tensor& b) { return a + b; };
  show("for a row", vjp(add_to_a, zeros({3}), g).derivative);
  show("for a column", vjp(add_to_a, zeros({2, 1}), g).derivative);
  show("for a scalar", vjp(add_to_a, scalar(0), g).derivative);
}

void layer() {
  Tape tape;
  const Tensor x = ones({5, 3});
  const Tensor w = tape.watch(ones({3, 2}));
  const Tensor b = tape.watch(ones({2}));
  tape.gradient(sum(square(matmul(x, w) + b)), {w, b});
  std::cout << tape;
}

void least_squares() {
  const Tensor x = matrix({{1, 0}, {1, 1}, {1, 2}});
  const Tensor y = tensor({1, 3, 4});
  const Tensor w = tensor({0, 1});
  const auto loss = [&](const Tensor& weights) { return sum(square(matmul(x, weights) - y)); };
  show("by hand", 2 * matmul(transpose(x), matmul(x, w) - y));
  show("by grad", grad(loss, w));
}

void picking() {
  const auto pick = [](const Tensor& x) { return gather(x, indices({2, 0, 2})); };
  show("gradient", vjp(pick, zeros({4}), tensor({1, 10, 100})).derivative);
}

void accidental_broadcast() {
  const Tensor target = tensor({1, 2, 3});
  const auto loss = [&](const Tensor& prediction) { return sum(square(prediction - target)); };
  show("shape [3]", grad(loss, tensor({1, 2, 3})));
  show("shape [3, 1]", flatten(grad(loss, matrix({{1}, {2}, {3}}))));
}

}  // namespace

int main() {
  section("Broadcasting, backwards", bias);
  section("A layer", layer);
  section("Exercise 1", least_squares);
  section("Exercise 2", picking);
  section("Exercise 3", accidental_broadcast);
}
