#include <cmath>
#include <reel/engine/engine.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

// Philox 4x64-10 of a zero key and counter begins 16554d9eca36314c, by its authors' test vectors.
TEST_CASE("the stream is Philox, so it is the same with every standard library") {
  CHECK(Rng(0).uniform({}).item() ==
        (static_cast<double>(0x16554d9eca36314cULL >> 12) + 0.5) * 0x1p-52);
}

TEST_CASE("every SIMD target draws the same uniform numbers") {
  for (DType dtype : {DType::float32, DType::float64}) {
    for (Index count : {1, 17, 64, 129, 1001}) {
      const auto second_draw = [&] {
        Rng rng = Rng(3).split();
        const Tensor order = rng.permutation(count);
        return gather(rng.uniform({count}, dtype), order);
      };
      const Tensor first = second_draw();
      on_every_target([&] { CHECK(same_bits(second_draw(), first)); });
    }
  }
}

TEST_CASE("draws have the right distributions") {
  Rng rng(1);
  const Index count = 200000;
  const double error = 4 / std::sqrt(count);
  const Tensor grid = linspace(0.1, 0.9, 9);
  for (DType dtype : {DType::float32, DType::float64}) {
    CHECK(close(mean(rng.uniform({count, 1}, dtype) < grid, 0), grid, error / 2));
    const Tensor normal = rng.normal({count, 1}, dtype);
    CHECK(close(mean(normal_cdf(normal) < grid, 0), grid, error / 2));
    CHECK(close(mean(slice(normal, 0, 1, count) * slice(normal, 0, 0, -1)), 0, error));
  }
  CHECK(close(mean(rng.bernoulli({count}, 0.3)), 0.3, error / 2));
  CHECK(close(mean(one_hot(rng.integers({count}, 5), 5), 0), 0.2, error / 2));
  CHECK(close(sort(rng.permutation(100)), arange(100)));
}

TEST_CASE("a seed fixes the draws, whatever the number of threads") {
  Tensor serial;
  with_threads(1, [&] { serial = Rng(5).normal({100001}); });
  with_threads(6, [&] { CHECK(same_bits(Rng(5).normal({100001}), serial)); });
  Rng parent(5);
  Rng first = parent.split();
  Rng second = parent.split();
  CHECK(close(mean(first.normal({40000}) * second.normal({40000})), 0, 0.02));
}

}  // namespace reel::testing
