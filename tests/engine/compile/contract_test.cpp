// What a compiled function sees, changes and refuses.
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/testing.hpp>
#include <thread>

namespace reel::testing {
namespace {

const Tensor& outside() {
  static const Tensor value = scalar(100);
  return value;
}

Tensor accumulate(Tensor& total, const Tensor& x) {
  total = 2 * total + x;
  return sum(total);
}

Tensor dropout(Rng& rng, const Tensor& x) { return x * rng.bernoulli(x.shape(), 0.5); }

}  // namespace

TEST_CASE("state is written back, and a copy of it is a snapshot") {
  const auto step = compile(accumulate);
  Tensor total = zeros({3});
  step(total, ones({3}));
  const Tensor snapshot = total;
  step(total, ones({3}));
  const Tensor part = slice(total, 0, 0, 2);
  const Tensor result = step(total, ones({3}));
  CHECK(fails_with([&] { step(total, total); }, {"passed twice"}));
  step(total, Tensor(total));
  CHECK(close(snapshot, 1));
  CHECK(close(part, 3));
  CHECK(close(result, 21));
  CHECK(close(total, 21));
  CHECK(step.recordings() == 1);
}

TEST_CASE("padding and random draws do not stop earlier state from being updated in place") {
  const auto step = compile([](Tensor& total, Rng& rng) {
    total += 1;
    return pad(total, 0, 1, 1) + rng.uniform({5});
  });
  Tensor total = tensor({1, 2, 3});
  Rng rng;
  const void* memory = total.view().data;
  step(total, rng);
  CHECK(total.view().data == memory);
  CHECK(close(total, tensor({2, 3, 4})));
}

TEST_CASE("a tiled step overwrites state only where each block reads its own rows") {
  const auto own_rows = [](Tensor& x, In weight) { x = x - tanh(matmul(sin(x), weight)); };
  const auto all_rows = [](Tensor& x, In /*weight*/) { x = tanh(matmul(x, x)); };
  const auto check = [](auto function, Index rows) {
    Rng rng(1);
    const Tensor weight = rng.normal({256, 256}) / 16;
    Tensor state = rng.normal({rows, 256}) / 16;
    Tensor expected = state + 0;
    const void* memory = state.view().data;
    compile(function)(state, weight);
    function(expected, weight);
    CHECK(close(state, expected));
    return state.view().data == memory;
  };
  CHECK(check(own_rows, 2000));
  check(all_rows, 256);
}

TEST_CASE("states may be swapped, transposed in place and returned") {
  const auto turn = compile([](Tensor& a, Tensor& b) {
    Tensor old = a;
    a = transpose(b) + b;
    b = transpose(old);
    return old;
  });
  Tensor a = matrix({{1, 2}, {3, 4}});
  Tensor b = matrix({{5, 6}, {7, 8}});
  CHECK(close(turn(a, b), matrix({{1, 2}, {3, 4}})));
  CHECK(close(a, matrix({{10, 13}, {13, 16}})));
  CHECK(close(b, matrix({{1, 3}, {2, 4}})));
}

TEST_CASE("state that is only written may come in any layout") {
  const auto assign = compile([](Tensor& state, In x) { state = 2 * x; });
  Tensor state = zeros({1000});
  assign(state, arange(1000, DType::float64));
  CHECK(close(state, 2 * arange(1000)));
}

TEST_CASE("products that cancel exactly in eager code also do when compiled") {
  on_every_target([&] {
    for (const Index length : {5, 400}) {
      const Tensor x = Rng(1).normal({length});
      CHECK(close(compile([](In a, In b) { return sqrt(a * a - b * b); })(x, x), 0, 0));
    }
  });
}

TEST_CASE("a chain of roots and quotients has the bits of eager code, at any length") {
  const auto chain = [](In a, In b, In c) {
    const Tensor root = sqrt(0.3 * a + b * c);
    return Tensors{c - b * (a / (root + 1e-8)), root / c / root, -(b * a) * sqrt(a / a)};
  };
  on_every_target([&] {
    for (const DType dtype : {DType::float32, DType::float64}) {
      for (const Index length : {21, 63, 240, 1001}) {
        const auto numbers = [&](int seed) { return round(2 * Rng(seed).normal({length}, dtype)); };
        const Tensor a = numbers(1);  // whole numbers, so that zeros, infinities and NaNs abound
        CHECK(close(join(compile(chain)(a, numbers(2), numbers(3))),
                    join(chain(a, numbers(2), numbers(3))), 0));
      }
    }
  });
}

TEST_CASE("new shapes and settings record again, into a bounded cache") {
  const auto scale = compile([](In x, double factor) { return factor * x; });
  CHECK(close(scale(ones({2}), 3), 3));
  CHECK(close(scale(ones({2}), 4), 4));
  CHECK(close(scale(2 * ones({2}), 3), 6));
  CHECK(scale.recordings() == 2);
  for (Index length = 3; length < 23; ++length) CHECK(close(scale(ones({length}), 3), 3));
  scale(ones({2}), 3);
  CHECK(scale.recordings() == 23);
}

TEST_CASE("a tensor from outside is refused") {
  outside();
  const auto add = compile([](In x) { return x + outside(); });
  CHECK(fails_with([&] { add(scalar(1)); }, {"from outside", "Pass it as an argument"}));
}

TEST_CASE("a branch on a value is refused, or runs eagerly in a driver") {
  const auto ramp = [](In x) { return x.item() < 0 ? 0 * x : x; };
  CHECK(fails_with([&] { compile(ramp)(scalar(-1.3)); }, {"no value", "where"}));
  const auto driven = compile_closure([&](In x) { return grad(ramp, x); });
  CHECK(close(driven(scalar(-1.3)), 0));
  CHECK(close(driven(scalar(1.34)), 1));
  CHECK(driven.eager_reason().find("where") != std::string::npos);
}

TEST_CASE("a counter that a replay would not advance is refused") {
  int count = 0;
  const auto counted = compile([](int& calls, In x) { return x + ++calls; });
  CHECK(fails_with([&] { counted(count, scalar(1)); }, {"plain number", "tensors"}));
}

TEST_CASE("a replay draws afresh, from any thread, just as eager code does") {
  const auto compiled = compile(dropout);
  const Tensor x = ones({100});
  Rng eager(7);
  Rng replayed(7);
  const Tensor first = compiled(replayed, x);
  Tensor second;
  std::thread([&] { second = compiled(replayed, x); }).join();
  CHECK_FALSE(same_bits(first, second));
  CHECK(same_bits(first, dropout(eager, x)));
  CHECK(same_bits(second, dropout(eager, x)));
}

TEST_CASE("a compiled function under a tape is differentiated") {
  const auto inner = compile([](In x) { return x * sin(x); });
  CHECK(check_gradient(inner, tensor({0.5, 2})).passed);
}

TEST_CASE("an error in a replay leaves the function usable and the state whole") {
  const auto pick = compile([](Tensor& count, In x, In positions) {
    count += 1;
    return gather(x + count, positions);
  });
  Tensor count = scalar(0);
  CHECK(fails_with([&] { pick(count, ones({2}), indices({5})); }, {"index 5"}));
  CHECK(close(count, 0));
  CHECK(close(pick(count, ones({2}), indices({1})), 2));
}

TEST_CASE("a layer used many times over gets the same gradient, with few sums") {
  const auto gradient = [](const Tensors& weights, In start) {
    const auto loss = [&](const Tensors& w) {
      Tensor y = start;
      for (int i = 0; i < 12; ++i) y += matmul(tanh(matmul(y, w[0]) + w[1]), transpose(w[0])) / 64;
      return sum(square(y));
    };
    return grad(loss, weights);
  };
  Rng rng(3);
  const Tensors weights{rng.normal({2, 64}), rng.normal({64})};
  const Tensor start = rng.normal({48, 2});
  Index sums = 0;
  const auto count_sums = [&](std::string_view pass, const compiler::Graph& graph) {
    for (const compiler::Step& step : graph.steps)
      sums += pass == "fuse" && step.op->name() == "sum";
  };
  const Tensors compiled = compile(gradient, {.on_pass = count_sums})(weights, start);
  CHECK(close(join(compiled), join(gradient(weights, start)), 1e-10));
  CHECK(sums <= 4);
}

TEST_CASE("a captured generator draws afresh on every call, and stays usable") {
  Rng captured(1), twin(1);
  const auto noisy = compile_closure([&](const Tensor& x) { return x + captured.normal({3}); });
  for (int call = 0; call < 3; ++call) CHECK(close(noisy(zeros({3})), twin.normal({3})));
  CHECK(close(captured.normal({3}), twin.normal({3})));
  CHECK_FALSE(noisy.eager_reason().empty());

  const auto seeded = compile_closure([](const Tensor& x) { return x + Rng(2).normal({3}); });
  CHECK(close(seeded(zeros({3})), Rng(2).normal({3})));
  CHECK(seeded.eager_reason().empty());
}

}  // namespace reel::testing
