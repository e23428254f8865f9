#include <numbers>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::testing {

using linalg::irfft;
using linalg::rfft;

TEST_CASE("rfft equals its definition along any axis, and irfft undoes it") {
  Rng rng(1);
  for (const Index length : {1, 2, 5, 8, 97}) {
    const Tensor x = rng.normal({3, length, 2});
    const Tensor angles =
        2 * std::numbers::pi / length * outer(arange(length / 2 + 1), arange(length));
    const Tensor expected = stack({matmul(cos(angles), x), -matmul(sin(angles), x)}, -1);
    CHECK(close(rfft(x, 1), expected, 1e-11));
    CHECK(close(rfft(transpose(x)), transpose(expected, 1, 2), 1e-11));
    CHECK(close(irfft(expected, length, -2), x, 1e-11));
  }
}

TEST_CASE("a round trip keeps an even or odd length, and its gradient") {
  for (const Tensor& x : {tensor({1, -2, 3, 5}), tensor({1, -2, 3, 5, 0.5})}) {
    const auto trip = [](const Tensor& at) { return irfft(rfft(at), at.size()); };
    CHECK(close(trip(x), x));
    CHECK(close(grad([&](const Tensor& at) { return sum(square(trip(at))); }, x), 2 * x));
  }
}

TEST_CASE("irfft to another length resamples") {
  const auto wave = [](Index n) { return sin(4 * std::numbers::pi / n * arange(n) + 1); };
  CHECK(close(irfft(rfft(wave(8)), 21) * 21 / 8, wave(21)));
  CHECK(close(irfft(rfft(wave(21)), 8) * 8 / 21, wave(8)));
}

TEST_CASE("the transforms pass the checks of an op") {
  Rng rng(2);
  for (const Index length : {4, 5}) {
    const auto both = [&](const Tensors& in) {
      return Tensors{sin(rfft(in[0], 0)), sin(irfft(in[1], length))};
    };
    CHECK(check_op(both, {rng.normal({length, 3}), rng.normal({2, 3, 2})}));
  }
  CHECK(fails_with([] { irfft(ones({4, 3}), 6); }, {"last axis of 2"}));
  CHECK(fails_with([] { rfft(ones({4, 0})); }, {"empty"}));
  CHECK(rfft(ones({0, 4})).shape() == Shape{0, 3, 2});
}

}  // namespace reel::testing
