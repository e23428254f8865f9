#include <cmath>
#include <reel/nn/nn.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {

TEST_CASE("losses have their textbook values, also for extreme logits") {
  CHECK(close(nn::mse(tensor({1, 2}), tensor({0, 5})), 5));
  CHECK(close(nn::cross_entropy(matrix({{0, 0}, {1000, 0}}), indices({0, 1})),
              (std::log(2) + 1000) / 2));
  CHECK(
      close(nn::binary_cross_entropy(tensor({0, 1000}), tensor({1, 0})), (std::log(2) + 1000) / 2));
  CHECK(close(nn::gaussian_nll(tensor({0}), log(scalar(4)), tensor({2})), 2.112085713764618));
}

TEST_CASE("no loss broadcasts a wrong shape, or takes a label out of range") {
  const Tensor column = matrix({{1}, {2}});
  const Tensor flat = tensor({1, 2});
  CHECK(fails_with([&] { nn::mse(column, flat); }, {"mse", "[2, 1] and [2]"}));
  CHECK(fails_with([&] { nn::binary_cross_entropy(column, flat); }, {"[2, 1] and [2]"}));
  CHECK(fails_with([&] { nn::gaussian_nll(column, flat, column); }, {"[2] and [2, 1]"}));
  CHECK(fails_with([&] { nn::cross_entropy(eye(2), flat); }, {"int64 labels"}));
  CHECK(fails_with([&] { nn::cross_entropy(eye(2), indices({0, -1})); }, {"outside"}));
}

}  // namespace reel::testing
