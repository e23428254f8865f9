#include <cmath>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/scaling.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

TEST_CASE("scores of a normal prediction") {
  const Prediction prediction{tensor({0, 1}), tensor({1, 3}), tensor({3, 1})};
  const Tensor y = tensor({0, 5});
  const Scores scores = score(prediction, y);
  CHECK(scores.rmse == doctest::Approx(std::sqrt(8.0)));
  CHECK(scores.log_likelihood == doctest::Approx(-0.9189385332 - std::log(2.0) - 1));
  CHECK(scores.coverage95 == 0.5);
  CHECK(close(prediction.model_band().upper, tensor({1.959964, 4.394757}), 1e-6));

  const Tensor t = unsqueeze(linspace(-19.9995, 19.9995, 40000), 1);
  const Tensor gap = normal_cdf((t - prediction.mean) / 2) - cast(y <= t, DType::float64);
  CHECK(scores.crps == doctest::Approx(sum(square(gap)).item() * 0.001 / 2));
  CHECK(fails_with([&] { score(prediction, matrix({{0}, {5}})); }, {"[2, 1]", "[2]"}));
}

TEST_CASE("a prediction without variance is scored without NaN") {
  const Scores scores = score({tensor({0, 1}), zeros({2}), zeros({2})}, tensor({0, 4}));
  CHECK(scores.crps == 1.5);
  CHECK(scores.coverage95 == 0.5);
  CHECK(scores.log_likelihood == -HUGE_VAL);
}

TEST_CASE("scaling copes with constants, offsets and extreme units") {
  const Tensor x = matrix({{0.1, 1e9 + 1, 1e200, 1e-200}, {0.1, 1e9 + 3, 3e200, 3e-200}});
  const Scaling scaling = standard_scaling(x);
  CHECK(close(scaling(x), matrix({{0, -1, -1, -1}, {0, 1, 1, 1}})));
  CHECK(close(scaling.restore(scaling(x)) / x, 1.0));
  CHECK(fails_with([&] { scaling(zeros({2, 1})); }, {"4 columns"}));

  const Prediction restored =
      standard_scaling(tensor({1, 5})).restore({tensor({1}), tensor({1}), tensor({2})});
  CHECK(close(concat({restored.mean, restored.model_variance, restored.noise_variance}),
              tensor({5, 4, 8})));
}

TEST_CASE("folds test each row once, and never train on it") {
  Rng rng(1);
  const Folds folds = k_fold(11, 3, rng);
  std::vector<Prediction> parts;
  for (const Fold& fold : folds) {
    CHECK(close(sort(concat({fold.train, fold.test})), arange(11)));
    parts.push_back({fold.test, fold.test, fold.test});
  }
  CHECK(close(in_row_order(parts, folds).mean, arange(11)));
  CHECK(hold_out(10, 0.01, rng).test.size() == 1);
  CHECK(fails_with([&] { k_fold(2, 3, rng); }, {"3 for 2 rows"}));
}

TEST_CASE("a missing value is refused with its row") {
  CHECK(fails_with([] { checked_inputs("fit", matrix({{1, 2}, {3, NAN}})); }, {"nan in row 1"}));
  CHECK(fails_with([] { checked_targets("fit", tensor({1, 2}), 3); }, {"3 rows"}));
}

TEST_CASE("a variance that is not known gives no coverage, rather than 0") {
  CHECK(std::isnan(coverage({zeros({2}), zeros({2}), full({2}, NAN)}, zeros({2}))));
}
