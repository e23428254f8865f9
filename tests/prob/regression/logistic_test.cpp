#include <cmath>
#include <reel/engine/random/rng.hpp>
#include <reel/prob/regression/logistic.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

TEST_CASE("logistic regression of a 2 x 2 table gives the log odds ratio and Woolf's error") {
  const Tensor x = tensor({0, 0, 0, 0, 1, 1, 1, 1, 1, 1});
  const LogisticModel model =
      fit(Logistic{.penalty = 0}, x, tensor({0, 0, 0, 1, 0, 0, 1, 1, 1, 1}));
  CHECK(model.converged);
  CHECK(close(model.coefficients(), log(matrix({{1.0 / 3}, {6}})), 1e-8));
  CHECK(close(square(model.standard_errors()), matrix({{4.0 / 3}, {4.0 / 3 + 0.75}}), 1e-6));
  const Prediction prediction = model.predict(tensor({0}));
  CHECK(close(prediction.mean, matrix({{0.75, 0.25}}), 1e-8));
  CHECK(close(prediction.model_variance, 0.75 * 0.25 / 4, 1e-6));
  CHECK(close(prediction.variance(), 0.75 * 0.25, 1e-8));
}

TEST_CASE("softmax regression recovers its weights, whatever the classes are called") {
  Rng rng(1);
  const Tensor x = rng.normal({3000, 2}), truth = matrix({{1, -2}, {0.5, 1}});
  const Tensor labels = argmax(pad(matmul(x, truth), 1, 1, 0) - log(-log(rng.uniform({3000, 3}))));
  const LogisticModel model = fit(Logistic{}, x, labels);
  CHECK(model.converged);
  CHECK(close((model.coefficients() - pad(truth, 0, 1, 0)) / model.standard_errors(), 0.0, 3.5));
  CHECK(close(flip(fit(Logistic{}, x, 2 - labels).probabilities(x), 1), model.probabilities(x),
              1e-8));
}

TEST_CASE("separable classes, and labels that are pure noise, give finite weights") {
  const Tensor x = linspace(-1, 1, 40), labels = cast(x > 0, DType::int64);
  const LogisticModel model = fit(Logistic{}, x, labels);
  CHECK(model.converged);
  CHECK(close(model.classify(x), labels));
  CHECK(model.penalty > 1e-3);
  Rng rng(3);
  const Tensor noise = rng.normal({200, 5});
  const LogisticModel useless = fit(Logistic{}, noise, rng.bernoulli({200}, 0.5));
  CHECK(useless.converged);
  CHECK(close(useless.probabilities(noise), 0.5, 0.15));
}

TEST_CASE("labels that are not classes are refused") {
  const Tensor x = tensor({1, 2, 3});
  CHECK(fails_with([&] { fit(Logistic{}, x, tensor({0, 0.5, 1})); }, {"whole numbers"}));
  CHECK(fails_with([&] { fit(Logistic{}, x, tensor({0, 1, 1e18})); }, {"class 2 has none"}));
}

TEST_CASE("an intercept that is left out has no error") {
  const Tensor x = tensor({-2, -1, 1, 2, 3}), y = tensor({0, 1, 0, 1, 1});
  const Tensor errors = fit(Logistic{.basis = {.intercept = false}}, x, y).standard_errors();
  CHECK(errors.at({0, 0}) == 0);
  CHECK(errors.at({1, 0}) > 0);
}
