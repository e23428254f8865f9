// Chapter 9 of the tour: docs/tour/09-plan.md.
#include <reel/apps/tour/show.hpp>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/explain/compile_trace.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/transforms.hpp>

using namespace reel;
using namespace reel::tour;

namespace {

Tensor energy(const Tensor& x) { return sum(x * sin(x)); }
Tensor force(const Tensor& x) { return -grad(energy, x); }

void passes() {
  const auto print = [](std::string_view pass, const compiler::Graph& graph) {
    std::cout << "after " << pass << ":\n" << to_string(graph);
  };
  const auto fast = compile(force, {.tile = false, .on_pass = print});
  show("compiled", fast(tensor({1, 2, 3})));
  show("eager", force(tensor({1, 2, 3})));
}

void memory() {
  const auto chain = [](const Tensor& x) { return sin(cos(exp(tanh(sqrt(x))))); };
  std::cout << trace_compile(compile(chain, {.fuse = false}), ones({8})).plan;
}

void advance(Tensor& position, const Tensor& velocity) {
  std::cout << "recording\n";
  position += velocity;
}

void contract() {
  const auto fast = compile(advance);
  Tensor position = tensor({0, 0});
  for (int i = 0; i < 3; ++i) {
    fast(position, tensor({1, 2}));
    show("position", position);
  }
}

Tensor with_if(const Tensor& x) { return norm(x).item() > 1 ? x / norm(x) : x; }
Tensor with_where(const Tensor& x) { return where(norm(x) > 1, x / norm(x), x); }

void branching() {
  show_error([] { return compile(with_if)(tensor({3, 4})); });
  show("with where", compile(with_where)(tensor({3, 4})));
}

void settings() {
  const auto by_number = compile([](const Tensor& x, double rate) { return rate * x; });
  const auto by_tensor = compile([](const Tensor& x, const Tensor& rate) { return rate * x; });
  for (double rate : {0.1, 0.2, 0.3, 0.1}) {
    by_number(ones({2}), rate);
    by_tensor(ones({2}), scalar(rate));
  }
  show("recordings with a number", by_number.recordings());
  show("recordings with a tensor", by_tensor.recordings());
}

void repeats() {
  const auto twice = [](const Tensor& x) {
    const Tensor top = exp(transpose(transpose(x)));
    return top / (1 + exp(x));
  };
  const auto print = [](std::string_view pass, const compiler::Graph& graph) {
    if (pass == "simplify") std::cout << to_string(graph);
  };
  compile(twice, {.on_pass = print})(eye(2));
}

}  // namespace

int main() {
  section("The passes", passes);
  section("Memory", memory);
  section("The contract", contract);
  section("Exercise 1", branching);
  section("Exercise 2", settings);
  section("Exercise 3", repeats);
}
