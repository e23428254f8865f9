#include <cmath>
#include <reel/engine/random/rng.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/prob/distributions/bernoulli_logit.hpp>
#include <reel/tests/support/check_op.hpp>

namespace reel::prob {
namespace {

using namespace testing;

Tensor slopes(const Tensor& k, const Tensor& x) {
  return grad([&](const Tensor& at) { return sum(log_bernoulli_logit(k, at)); }, x);
}

TEST_CASE("the Bernoulli-logit op has the derivatives of its formula") {
  Rng rng(1);
  const Tensor k = rng.uniform({11}, 0.1, 0.9);
  const Tensor x = 3 * rng.normal({2, 11});
  CHECK(close(log_bernoulli_logit(k, x), k * x - softplus(x)));
  CHECK(check_op([](const Tensors& in) { return Tensors{log_bernoulli_logit(in[0], in[1])}; },
                 {k, x}));
}

TEST_CASE("the Bernoulli-logit op keeps its digits, even for a nearly certain outcome") {
  on_every_target([] {
    for (const DType dtype : {DType::float32, DType::float64}) {
      const bool single = dtype == DType::float32;
      const Tensor wide = linspace(-700, 700, 2001) / (single ? 8.1 : 1);
      const Tensor x = cast(concat({wide, wide * 3e-3, wide * 1e-12}), dtype);
      const Tensor exact = cast(x, DType::float64);
      for (const double sign : {-1.0, 1.0}) {
        const Tensor k = scalar(sign > 0 ? 1 : 0, dtype);
        const double tolerance = single ? 3e-7 : 8e-16;
        CHECK(close(log_bernoulli_logit(k, x) / -log1p(exp(-sign * exact)), 1, tolerance));
        CHECK(close(slopes(k, x) * (1 + exp(sign * exact)), sign, tolerance));
      }
    }
    const double all = HUGE_VAL;
    CHECK(close(log_bernoulli_logit(tensor({1, 0, 1, 0, 2, -1, NAN, 1}),
                                    tensor({all, -all, -all, all, 0, 0, 0, NAN})),
                tensor({0, 0, -all, -all, -all, -all, NAN, NAN})));
  });
}

TEST_CASE("rows that a `where` leaves out stay out of both derivatives, and no others do") {
  const Tensor k = tensor({1, NAN, 0});
  const auto observed = [&](const Tensor& x) {
    return sum(where(is_nan(k), 0, log_bernoulli_logit(k, x)));
  };
  CHECK(close(grad(observed, tensor({0, NAN, 0})), tensor({0.5, 0, -0.5})));
  const auto total_slope = [&](const Tensor& x) { return sum(grad(observed, x)); };
  CHECK(close(grad(total_slope, tensor({0, NAN, 0})), tensor({-0.25, 0, -0.25})));

  Tape tape;
  const Tensor x = tape.watch(zeros({2}));
  const Tensor y = log_bernoulli_logit(ones({2}), x);
  const Tensor mixed = sum(tape.gradient(sum(y), x)) + sum(where(tensor({1, 0}) > 0, y, 0));
  CHECK(close(tape.gradient(mixed, x), tensor({0.25, -0.25})));
}

}  // namespace
}  // namespace reel::prob
