// The products that `compile` saves because they are linear in each side.
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

// Checks `function` against eager code, and returns how many matrix products its plan has.
template <class Function, class... Arguments>
Index products_in(Function function, const Arguments&... arguments) {
  Index products = 0;
  const auto count = [&](std::string_view pass, const compiler::Graph& graph) {
    for (const auto& step : graph.steps) {
      if (pass == "fuse" && step.op->name() == "product") products += std::ssize(step.inputs) / 2;
    }
  };
  CHECK(close(join(compile(function, {.on_pass = count})(arguments...)),
              join(function(arguments...)), 1e-10));
  return products;
}

// The weights' gradient for the residual u_t - c (u_xx + u_yy + ...), with x in the later columns.
Tensors heat_gradient(const Tensors& weights, const Tensor& points) {
  const auto loss = [&](const Tensors& layers) {
    Tape tape;
    const Tensor x = tape.watch(points);
    Tensor u = x;
    for (const Tensor& weight : layers) u = matmul(tanh(u), weight);
    Tensor residual = derivative(u, x, 0);
    for (Index column = 1; column < x.shape(1); ++column)
      residual -= 0.1 * derivative(derivative(u, x, column), x, column);
    return mean(square(residual));
  };
  return grad(loss, weights);
}

}  // namespace

TEST_CASE("a product that is a multiple of another is not computed again") {
  const auto both = [](In x, In weight) {
    return Tensors{matmul(3 * x, weight), matmul(-x, 0.5 * weight)};
  };
  const Tensor x = Rng(1).normal({30, 30});
  CHECK(products_in(both, x, sin(x)) == 1);
}

TEST_CASE("products that share a side are factored, unless something else reads one") {
  const Tensor x = Rng(1).normal({30, 30});
  const auto left = [](In a, In b, In w) { return Tensors{matmul(w, a) + a - 2 * matmul(w, b)}; };
  CHECK(products_in(left, x, sin(x), cos(x)) == 1);
  const auto read_twice = [](In a, In b, In w) {
    return Tensors{matmul(a, w) + matmul(b, w), matmul(a, w)};
  };
  CHECK(products_in(read_twice, x, sin(x), cos(x)) == 2);
}

TEST_CASE("a sum over repeated rows is a multiple of one row") {
  const auto total = [](In x) { return sum(broadcast_to(x, {1000000000, 1000, 3}), {0, 1}); };
  CHECK(close(compile(total)(tensor({1.0, 2.0, 3.0})), tensor({1e12, 2e12, 3e12})));
}

TEST_CASE("a bracket without a product stays whole, since its terms may cancel") {
  const Tensor x = Rng(1).normal({30, 30});
  const Tensor time = 1e18 * x;
  const auto factored = [](In a, In w, In now, In start) {
    return Tensors{matmul(a, w) + matmul(sin(a), w) + 3 * (now - start)};
  };
  CHECK(products_in(factored, x, cos(x), time, time) == 1);
  const auto merged = [](In a, In w, In gain, In loss) {
    return Tensors{gain + loss + matmul(a, w) + matmul(sin(a), sin(w))};
  };
  CHECK(products_in(merged, x, cos(x), time, -time) == 2);
}

TEST_CASE("a tiny or huge constant meets the factor that it was written with") {
  const auto scaled = [](In small, In large) {
    return Tensors{small * (1e-30 * large), large * (1e30 * small)};
  };
  const Tensor small = full({30}, 1e-30, DType::float32);
  const Tensors results = compile(scaled)(small, 1 / small);
  CHECK(close(results[0] / small, ones_like(small), 1e-5));
  CHECK(close(results[1] * small, ones_like(small), 1e-5));
}

TEST_CASE("the linear terms of a PDE share one chain of products") {
  for (const Index space : {1, 3}) {
    const auto products = [&](Index hidden_layers) {
      Rng rng(1);
      Tensors weights{rng.normal({1 + space, 24})};
      for (Index i = 0; i < hidden_layers; ++i) weights.push_back(rng.normal({24, 24}) / 5);
      weights.push_back(rng.normal({24, 1}));
      return products_in(heat_gradient, weights, rng.normal({50, 1 + space}));
    };
    // For u, each u_x and the residual: forwards, backwards and into the weights' gradient.
    CHECK(products(3) - products(2) == 3 * (space + 2));
  }
}

}  // namespace reel::testing
