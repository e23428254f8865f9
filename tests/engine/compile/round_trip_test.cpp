#include <reel/engine/compile/compile.hpp>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel {
namespace {

using namespace testing;

using Loss = std::function<Tensor(const Tensor& b)>;

// Compares compiled with eager, and returns whether the products were merged.
bool takes_a_round_trip(const Loss& loss, const Tensor& b) {
  const auto function = [&](const Tensor& at) {
    const auto [value, gradient] = value_and_grad(loss, at);
    return concat({flatten(value), flatten(gradient)});
  };
  std::string plan;
  const auto print = [&](std::string_view, const compiler::Graph& graph) {
    plan = to_string(graph);
  };
  const auto compiled = compile_closure(function, {.on_pass = print});
  for (const Tensor& at : {b, -b}) {
    CHECK(close(compiled(at), function(at), b.dtype() == DType::float32 ? 1e-3 : 1e-11));
  }
  return plan.find("round_trip") != std::string::npos;
}

TEST_CASE("a regression's gradient reads its data once, whatever the sizes") {
  on_every_target([] {
    Rng rng(1);
    for (const DType dtype : {DType::float32, DType::float64}) {
      for (const Shape& shape : {Shape{1601, 8}, Shape{1024, 13}, Shape{513, 25}, Shape{255, 64}}) {
        CAPTURE(shape[1]);
        const Tensor x = rng.normal(shape, dtype);
        const Tensor y = rng.uniform({shape[0]}, dtype);
        const auto loss = [&](const Tensor& b) {
          const Tensor odds = matmul(x, b);
          return sum(softplus(odds) - y * odds);
        };
        CHECK(takes_a_round_trip(loss, 0.3 * rng.normal({shape[1]}, dtype)));
      }
    }
  });
}

TEST_CASE("a round trip takes any steps that work row by row, and no others") {
  Rng rng(2);
  const Tensor x = rng.normal({700, 10});
  const Tensor y = strided(rng.normal({700}));
  const Tensor group = rng.integers({700}, 3);
  const Tensor b = 0.2 * rng.normal({30});
  const auto fitted = [&](const Tensor& at) { return matmul(x, slice(at, 0, 0, 30, 3)); };

  const auto with_noise_and_groups = [&](const Tensor& at) {
    const Tensor mean = select(at, 0, 1) + fitted(at) + gather(at, group);
    return sum(square((y - mean) / exp(select(at, 0, 5))));
  };
  CHECK(takes_a_round_trip(with_noise_and_groups, b));
  const auto by_a_row = [&](const Tensor& at) { return sum(exp(matmul(at, transpose(x)))); };
  CHECK(takes_a_round_trip(by_a_row, slice(b, 0, 0, 10)));
  const auto also_used_later = [&](const Tensor& at) {
    return sum(square(fitted(at))) + sum(cumsum(stop_gradient(fitted(at))));
  };
  CHECK(takes_a_round_trip(also_used_later, b));

  CHECK_FALSE(takes_a_round_trip([&](const Tensor& at) { return logsumexp(fitted(at)); }, b));
  CHECK_FALSE(takes_a_round_trip([&](const Tensor& at) { return sum(y * fitted(at)); }, b));
  const auto in_time = [&](const Tensor& at) { return sum(sin(cumsum(fitted(at)))); };
  CHECK_FALSE(takes_a_round_trip(in_time, b));
}

TEST_CASE("a round trip reads the old state before it writes the new") {
  Rng rng(3);
  const Tensor x = rng.normal({700, 10});
  const Tensor y = rng.normal({700, 1});
  const auto step = [&](Tensor& b, Tensor& fitted) {
    const Tensor fresh = tanh(matmul(x, b));
    b = matmul(transpose(x), (fresh - fitted) * y);
    fitted = fresh;
  };
  const auto compiled = compile_closure(step);
  Tensors eager{rng.normal({10, 1}), rng.normal({700, 1})};
  Tensors state{eager[0] + 0, eager[1] + 0};
  step(eager[0], eager[1]);
  compiled(state[0], state[1]);
  CHECK(close(join(state), join(eager), 1e-11));
}

}  // namespace
}  // namespace reel
