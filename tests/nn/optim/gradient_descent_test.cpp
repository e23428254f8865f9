#include <cmath>
#include <reel/nn/nn.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

TEST_CASE("SGD with momentum follows its recurrence") {
  Tensor weight = scalar(1);
  nn::Sgd sgd(weight, {.learning_rate = 0.1, .momentum = 0.5});
  sgd.update(weight, scalar(2));
  sgd.update(weight, scalar(4));
  CHECK(close(weight, 1 - 0.1 * 2 - 0.1 * (0.5 * 2 + 4)));
}

TEST_CASE("Adam follows Kingma and Ba's algorithm") {
  Tensor weight = scalar(1);
  nn::Adam adam(weight, {.learning_rate = 0.1, .epsilon = 1e-3});
  double expected = 1;
  double first = 0;
  double second = 0;
  for (int t = 1; t <= 20; ++t) {
    const double gradient = std::sin(t);
    adam.update(weight, scalar(gradient));
    first = 0.9 * first + 0.1 * gradient;
    second = 0.999 * second + 0.001 * gradient * gradient;
    expected -= 0.1 * first / (1 - std::pow(0.9, t)) /
                (std::sqrt(second / (1 - std::pow(0.999, t))) + 1e-3);
  }
  CHECK(close(weight, expected));
}

TEST_CASE("an optimiser refuses another model") {
  nn::Adam adam(ones({2}));
  Tensor other = ones({3});
  CHECK(fails_with([&] { adam.update(other, other); }, {"Adam", "[2]", "[3]"}));
}

}  // namespace reel::testing
