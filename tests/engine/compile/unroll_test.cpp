#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel {
namespace {

using namespace testing;

Tensor small_model(const Tensor& x) {
  const Tensor m = reshape(slice(x, 0, 0, 6), {2, 3});
  const Tensor picked = gather(cumsum(x), indices({7, 0, 0}));
  return sum(exp(matmul(m, picked) / select(x, 0, 6))) - 0.5 * sum(square(transpose(m) - 3));
}

TEST_CASE("a small model and its gradient become one step") {
  std::size_t steps = 0;
  const auto count = [&](std::string_view /*pass*/, const compiler::Graph& graph) {
    steps = graph.steps.size();
  };
  const auto slope = [](const Tensor& x) { return grad(small_model, x); };
  const Tensor x = linspace(-0.3, 0.9, 8);
  CHECK(close(compile(slope, {.on_pass = count})(x), slope(x)));
  CHECK(steps == 1);
}

TEST_CASE("small steps between large ones") {
  const auto function = [](const Tensors& in) {
    const Tensor scale = exp(select(in[0], 0, 0)) + 2;
    const Tensor spread = log(sum(square(in[1] * scale))) * in[0];
    return Tensors{in[1] / sum(spread) - scale, spread};
  };
  CHECK(check_op(function, {tensor({0.3, 0.7}), linspace(-1, 2, 30)}, {.order = 1}));
}

TEST_CASE("a tall constant matrix times a vector") {
  const Tensor x = reshape(sin(arange(1500, DType::float64)), {500, 3});
  const auto function = [&](const Tensors& in) { return Tensors{softplus(matmul(x, in[0]))}; };
  CHECK(check_op(function, {tensor({0.3, -0.7, 2})}, {.order = 1, .float32 = false}));
}

TEST_CASE("an unrolled sum gathers its constants, but not those that cancel their terms") {
  const Tensor far = 1e15 * tensor({1, 3, 7, 9, 11}) + 2;
  const auto function = [&](const Tensor& x) {
    const Tensor near = x - far;
    return stack(
        {sum(near), sum(-0.5 * square(near) - tensor({1, 2, 3, 4, 5})), sum(3 * square(near) + 1)});
  };
  CHECK(close(compile_closure(function)(far + 2), tensor({10, -25, 65}), 0));
  CHECK(close(compile_closure(function)(far + tensor({0, 0, 2, -4, 6})), tensor({4, -43, 173}), 0));
}

TEST_CASE("unrolled arithmetic passes on NaN, infinity and the sign of zero") {
  const auto function = [](const Tensor& x) { return concat({x * 0, -x, 1 / (x * -1), x - x}); };
  const Tensor x = tensor({NAN, HUGE_VAL, 0, -0.0});
  CHECK(close(compile(function)(x), function(x), 0));
}

}  // namespace
}  // namespace reel
