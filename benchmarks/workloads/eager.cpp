// The cost of one op, forward and backward, when the tape is recorded afresh each time.
#include <reel/benchmarks/workload.hpp>
#include <reel/engine/engine.hpp>

namespace reel::bench {
namespace {

struct Inputs {
  Tensor x, a, b;
};

Tensor chain(const Inputs& inputs, Index rounds) {
  const auto& [x, a, b] = inputs;
  Tensor y = x;
  for (Index round = 0; round < rounds; ++round) y = tanh(y * a + b) - x;
  return sum(y);
}

Measurement measure(const Settings& settings) {
  const Shape shape{settings["size"]};
  const Inputs inputs{uniform(1, shape), uniform(2, shape), uniform(3, shape)};
  const Index rounds = std::max<Index>(settings["ops"] / 4, 1);
  Measurement measurement = measure_call([&] {
    const auto [value, gradient] = value_and_grad(chain, inputs, rounds);
    return value.item() + sum(gradient.x).item() + sum(gradient.a).item() + sum(gradient.b).item();
  });
  measurement.seconds /= static_cast<double>(4 * rounds);
  // An op reads one array and writes one at least, forward and again backward.
  measurement.work = {
      .bytes = static_cast<double>(8 * shape.elements()), .repeats = 2, .dtype = DType::float32};
  return measurement;
}

const bool added = add_workload({
    .name = "eager",
    .summary = "One element-wise op, forward and backward, without compile",
    .defaults = {{{"ops", "1000"}, {"size", "8"}}},
    .large = {{{"size", "4096"}}},
    .measure = measure,
});

}  // namespace
}  // namespace reel::bench
