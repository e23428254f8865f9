// Seeded random programs, with their first and second derivatives, compiled against eager.
#include <algorithm>
#include <random>
#include <reel/engine/compile/graph.hpp>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

struct Inputs {
  Tensor x, y;    // [rows, width]
  Tensor column;  // [rows, 1]
  Tensor weight;  // [width, width]
  Tensor bias;    // [width]
  Tensor number;
  Tensor order;  // int64 [rows]
};

// Each step adds a [rows, width] value made from earlier ones. Values stay of order 1.
class Generator {
 public:
  Generator(unsigned seed, const Inputs& inputs)
      : choices_(seed), inputs_(inputs), values_{inputs.x, inputs.y} {}

  Tensors run() {
    for (std::size_t steps = 2 + pick(10); steps > 0; --steps) values_.push_back(next());
    return {values_.back(), any(), sum(any() * values_.back(), static_cast<int>(pick(2))) / 8};
  }

 private:
  std::size_t pick(std::size_t count) { return choices_() % count; }
  Tensor any() {
    return values_[values_.size() - 1 - pick(std::min<std::size_t>(values_.size(), 4))];
  }

  Tensor operand() {
    const Tensors all{any(), any(), any(), inputs_.column, inputs_.bias, inputs_.number};
    const Tensor& chosen = all[pick(all.size())];
    return pick(4) == 0 ? broadcast_to(chosen, inputs_.x.shape()) : chosen;
  }

  Tensor next() {
    const Tensor a = any();
    const Tensor b = operand();
    const Tensor c = any();
    const Tensor& weight = inputs_.weight;
    const Index rows = a.shape(0);
    const Index width = a.shape(1);
    const int axis = static_cast<int>(pick(2));
    switch (pick(28)) {
      case 0:
        return a + b;
      case 1:
        return b - a;
      case 2:
        return tanh(a * b);
      case 3:
        return a / (2 + square(b));
      case 4:
        return sin(0.5 * a * b - 2 * c * a + 1);
      case 5:
        return -(a * 1 + 0) * 0.25;
      case 6:
        return where(inputs_.x > 0, a, b);
      case 7:
        return tanh(matmul(a, weight) + inputs_.bias);
      case 8:
        return matmul(a, transpose(weight)) + matmul(c, weight) + b;
      case 9:
        return transpose(matmul(weight, transpose(a)));
      case 10:
        return a - mean(c, axis, Keep::axes);
      case 11:
        return a * mean(sin(c));
      case 12:
        return softmax(a, axis);
      case 13:
        return tanh(matmul(c, matmul(transpose(a), c) / rows));
      case 14:
        return concat({slice(a, axis, 1, to_end), slice(c, axis, 0, 1)}, axis);
      case 15:
        return gather(a, inputs_.order);
      case 16:
        return scatter_add(a, inputs_.order, rows);
      case 17:
        return cumsum(a, axis) / a.shape(axis);
      case 18:
        return reshape(sin(flatten(a)), a.shape());
      case 19:
        return reshape(transpose(a), a.shape());
      case 20:
        return mean(unsqueeze(tanh(a), 1) * unsqueeze(c, 2), 1 + axis);
      case 21:
        return squeeze(matmul(unsqueeze(tanh(a), 1), unsqueeze(c, 2) * weight), 1);
      case 22:
        return pad(slice(a, 1, 0, width, 2), 1, 0, width / 2) + ones_like(a);
      case 23:
        return 0.3 * matmul(a, weight) - 1.7 * matmul(c, weight) + matmul(-2.5 * a, weight);
      case 24:
        return tanh(matmul(a * c, weight) - 0.1 * matmul((3 * a) * c + b, weight));
      case 25:
        return sin(b * matmul(a, weight) + c - (0.7 * b) * matmul(c, weight));
      case 26:
        return tanh(inputs_.bias + matmul(sin(a) * matmul(a, weight), weight) -
                    matmul(matmul(c, weight) * sin(a), 2 * weight) - inputs_.column);
      default:
        return logsumexp(stack({a, c}, axis), axis);
    }
  }

  std::mt19937 choices_;
  const Inputs& inputs_;
  Tensors values_;
};

Tensors program_and_derivatives(unsigned seed, const Inputs& inputs) {
  const auto program = [&](const Inputs& at) { return Generator(seed, at).run(); };
  const auto loss = [&](const Inputs& at) {
    const Tensors results = program(at);
    return mean(square(results[0])) + mean(results[1]) + mean(sin(results[2] / at.x.shape(0)));
  };
  if (seed % 3 == 0) return program(inputs);
  const Inputs derivative = seed % 3 == 1 ? grad(loss, inputs) : hvp(loss, inputs, inputs);
  return seed % 2 == 0 ? parameters(derivative)
                       : Tensors{derivative.weight, derivative.bias, derivative.number};
}

// Returns whether the plan has a tiled region.
bool compare_with_eager(unsigned seed) {
  CAPTURE(seed);
  std::mt19937 choices(seed + 1000000);
  const Index width = std::array{1, 2, 3, 7, 16, 20, 33}[choices() % 7];
  const Index rows = std::array<Index, 6>{1, 5, width, 257, 1000, 24000 / width}[choices() % 6];
  const DType dtype = choices() % 2 == 0 ? DType::float32 : DType::float64;
  Rng rng(seed);
  const Inputs inputs{rng.normal({rows, width}, dtype), rng.normal({rows, width}, dtype),
                      rng.normal({rows, 1}, dtype),     rng.normal({width, width}, dtype) / width,
                      rng.normal({width}, dtype),       rng.normal({}, dtype),
                      rng.integers({rows}, rows)};

  bool tiled = false;
  const auto note_tiling = [&](std::string_view /*pass*/, const compiler::Graph& graph) {
    for (const auto& step : graph.steps) tiled |= step.op->name() == "tiled";
  };
  const auto on = [&] { return choices() % 8 != 0; };
  const auto compiled = compile(program_and_derivatives, {on(), on(), on(), on(), note_tiling});
  const Tensors expected = program_and_derivatives(seed, inputs);
  Tensors actual;
  Tensors threaded;
  with_threads(1, [&] { actual = compiled(seed, inputs); });
  with_threads(3, [&] { threaded = compiled(seed, inputs); });
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Tensor scale = max(abs(expected[i])) + 1e-3;
    CHECK(close(actual[i] / scale, expected[i] / scale, dtype == DType::float32 ? 2e-3 : 1e-10));
    CHECK(same_bits(threaded[i], actual[i]));
  }
  return tiled;
}

void compare_seeds(unsigned first, int count_per_target) {
  unsigned seed = first;
  on_every_target([&] {
    int tiled = 0;
    for (int i = 0; i < count_per_target; ++i) tiled += compare_with_eager(seed++) ? 1 : 0;
    CHECK(tiled > count_per_target / 10);
  });
}

}  // namespace

TEST_CASE("random programs") { compare_seeds(0, 100); }

TEST_SUITE("slow") {
  TEST_CASE("many more random programs") { compare_seeds(1000, 2000); }
}

}  // namespace reel::testing
