// Wherever an exception starts, it reaches the caller and leaves everything usable.
#include <algorithm>
#include <atomic>
#include <reel/engine/engine.hpp>
#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/prob/mcmc/sampler.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

std::atomic<bool> is_broken = false;

void trip() {
  if (is_broken) fail("test", "tripped.");
}

// `action` fails, and this thread is then as it was.
void check_trips(const std::function<void()>& action) {
  const Recording* recording = Recording::current();
  const int threads = kernels::available_threads();
  is_broken = true;
  CHECK(fails_with(action, {"tripped"}));
  is_broken = false;
  CHECK(Recording::current() == recording);
  CHECK(kernels::available_threads() == threads);
}

// y = x, with a kernel that may trip on a negative number.
class FragileKernel : public Op {
  std::string_view name() const override { return "fragile_kernel"; }
  Types shape_rule(const Tensors& inputs) const override { return {inputs[0].type()}; }
  Tensors backward(const Backward& step) const override { return {step.gradient()}; }
  Splits splits(const Types& inputs, const Types& outputs) const override {
    return broadcast_splits(inputs, outputs);
  }
  void run(Views inputs, Views outputs) const override {
    const std::span x(inputs[0].as<double>(), inputs[0].shape.elements());
    if (std::ranges::min(x) < 0) trip();
    std::ranges::copy(x, outputs[0].as<double>());
  }
};
Tensor fragile(In x) { return call_one(the_op<FragileKernel>(), x); }

// y = x, with a backward rule that may trip.
struct FragileRule {
  static constexpr std::string_view name = "fragile_rule";
  static double value(double x) { return x; }
  static Tensor slope(In x, In /*y*/) {
    trip();
    return ones_like(x);
  }
};

Tensor cube(In x) { return x * elementwise<FragileRule>(x * x); }

}  // namespace

TEST_CASE("a tape goes on after an exception in an op or in an inner derivative") {
  Tape tape;
  const Tensor x = tape.watch(scalar(-2));
  const Tensor y = x * x;
  check_trips([&] { fragile(y * x); });
  check_trips([&] { grad(fragile, x); });
  check_trips([&] { grad(cube, x); });
  CHECK(close(tape.gradient(y + grad(cube, x), x), -16));  // the slope of 4 x^2
}

TEST_CASE("a sweep that failed can be repeated, unless it was freeing the tape") {
  Tape tape;
  const Tensor x = tape.watch(scalar(2));
  const Tensor y = cube(x);
  for (const After after : {After::differentiate, After::sweep_again}) {
    check_trips([&] { tape.gradient(y, Tensors{x}, after); });
    CHECK(close(tape.gradient(tape.gradient(y, x), x), 12));
  }
  check_trips([&] { tape.gradient(y, Tensors{x}, After::close); });
  CHECK(fails_with([&] { tape.gradient(y, x); }, {"not watched"}));
  const Tensor again = tape.watch(x);
  CHECK(close(tape.gradient(cube(again) + y, again), 12));
}

TEST_CASE("a function that threw while it was recorded is recorded afresh, and changed no state") {
  const auto step = compile([](Tensor& total, Rng& rng, In x) {
    total += 0 * rng.normal({}) + x;
    return grad(cube, total);
  });
  Tensor total = scalar(1);
  Rng rng(1);
  check_trips([&] { step(total, rng, scalar(1)); });
  CHECK(close(total, 1));
  CHECK(same_bits(rng.normal({3}), Rng(1).normal({3})));
  CHECK(close(step(total, rng, scalar(1)), 12));
  CHECK(step.recordings() == 1);
}

TEST_CASE("a replay that throws, on any thread, changes no state and can be repeated") {
  const auto step = [](Tensor& weights, Tensor& count, In x) {
    count += 1;
    const auto loss = [&](In at) { return mean(tanh(matmul(fragile(x), at))); };
    weights -= grad(loss, weights);
  };
  const auto compiled = compile(step);
  for (const Index rows : {4, 20000}) {
    for (const Index bad_row : {Index{0}, rows - 1}) {
      const Tensor x = where(unsqueeze(arange(rows) == bad_row, 1), -1, ones({rows, 8})) / 8;
      with_threads(3, [&] {
        Tensor weights = ones({8, 8}) + 0, count = scalar(0);
        Tensor expected = ones({8, 8}), expected_count = scalar(0);
        for (int round = 0; round < 2; ++round) {
          check_trips([&] { compiled(weights, count, x); });
          check_trips([&] { step(weights, expected_count, x); });
          compiled(weights, count, x);
          step(expected, expected_count, x);
        }
        CHECK(close(count, 2));
        CHECK(close(weights, expected));
      });
    }
  }
}

TEST_CASE("the pool survives tasks that throw, however many and however nested") {
  with_threads(4, [] {
    for (const Index period : {1, 7, 99}) {
      check_trips([&] {
        kernels::parallel_for(100, [&](Index outer) {
          const Tape tape;
          kernels::parallel_for(3, [&](Index inner) {
            if (outer % period == period - 1 && inner == 1) trip();
          });
        });
      });
      std::atomic<Index> total = 0;
      kernels::parallel_for(100, [&](Index outer) {
        kernels::parallel_for(10, [&](Index inner) { total += 10 * outer + inner; });
        if (Recording::current()) total = -1;
      });
      CHECK(total == 999 * 1000 / 2);
    }
  });
}

TEST_CASE("chains go on after an exception, with the draws of an unbroken run") {
  const prob::Target target = prob::make_target([](In x) { return -sum(square(x)); }, zeros({2}));
  const auto monitor = [](Index done, Index /*total*/) {
    if (done == 150) trip();
    return true;
  };
  const prob::SamplerOptions options{.warmup = 60, .draws = 40, .monitor = monitor};
  with_threads(3, [&] {
    Rng rng(1);
    prob::Sampler sampler(prob::Algorithm::nuts, target, options);
    sampler.start(rng);
    check_trips([&] { sampler.run(); });
    CHECK(sampler.run());
    rng = Rng(1);
    CHECK(
        same_bits(sampler.draws().free, sample(prob::Algorithm::nuts, target, rng, options).free));
  });
}

TEST_CASE("an ensemble can be trained after one whose members threw") {
  const Tensor x = Rng(1).normal({20, 2});
  const auto make = [](Rng& rng) { return nn::Mlp({2, 4, 1}, rng); };
  const auto loss = [](const nn::Mlp& model, In batch) {
    return mean(square(model(fragile(batch))));
  };
  const auto trained = [&] {
    return nn::train_ensemble(3, make, loss, x, {}, {.epochs = 3}).ensemble(x);
  };
  with_threads(3, [&] {
    const Tensor expected = trained();
    check_trips(trained);
    CHECK(same_bits(trained(), expected));
  });
}

}  // namespace reel::testing
