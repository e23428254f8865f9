#include <cmath>
#include <reel/nn/train/metrics.hpp>
#include <reel/nn/train/schedules.hpp>
#include <reel/nn/train/sharpness.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::testing {
namespace {

using namespace nn;

TEST_CASE("metrics give worked values") {
  const Tensor scores = matrix({{2, 1}, {0, 1}, {3, 0}, {1, 0}});
  CHECK(close(accuracy(scores, indices({0, 1, 1, 0})), 0.75));
  CHECK(close(confusion_matrix(scores, indices({0, 1, 1, 0})), matrix({{2, 0}, {1, 1}})));
  CHECK(close(rmse(tensor({1, 7}), zeros({2})), 5));
  CHECK(close(r_squared(tensor({1, 3}), tensor({0, 4})), 0.75));
  CHECK(close(coverage(zeros({2}), scalar(1), tensor({1.95, -1.97})), 0.5));
}

TEST_CASE("metrics hide neither a wrong shape, a wrong label nor a NaN") {
  CHECK(fails_with([] { rmse(ones({2, 1}), ones({2})); }, {"rmse", "[2, 1]"}));
  CHECK(fails_with([] { accuracy(ones({2, 3}), indices({0})); }, {"accuracy"}));
  CHECK(fails_with([] { accuracy(ones({1, 3}), indices({3})); }, {"outside"}));
  CHECK(fails_with([] { accuracy(ones({1, 3}), indices({-1})); }, {"outside"}));
  CHECK(std::isnan(accuracy(matrix({{NAN, 0}}), indices({0})).item()));
  CHECK(std::isnan(coverage(tensor({NAN}), scalar(1), tensor({0})).item()));
}

TEST_CASE("sharpness is the largest eigenvalue of the Hessian") {
  const auto bowl = [](const Tensor& w) { return dot(w, matmul(matrix({{2, 1}, {1, 2}}), w)) / 2; };
  CHECK(sharpness(bowl, ones({2})) == doctest::Approx(3));
  CHECK(sharpness([](const Tensor& w) { return sum(w); }, ones({2})) == 0);
}

TEST_CASE("schedules") {
  CHECK(cosine_decay(0.2)(0) == 1);
  CHECK(cosine_decay(0.2)(0.5) == doctest::Approx(0.6));
  CHECK(exponential_decay(0.01)(0.5) == doctest::Approx(0.1));
  CHECK(step_decay(3)(0.5) == doctest::Approx(0.1));
  CHECK(warm_up(0.2)(0.1) == doctest::Approx(0.5));
  CHECK(warm_up(0.2, linear_decay())(0.6) == doctest::Approx(0.5));
}

TEST_CASE("a row with a NaN is not counted as a prediction of any class") {
  const Tensor counts = confusion_matrix(matrix({{NAN, NAN}, {0, 1}}), indices({0, 1}));
  CHECK(close(counts, matrix({{0, 0}, {0, 1}})));
}

}  // namespace
}  // namespace reel::testing
