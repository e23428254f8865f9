#include <reel/engine/io/checkpoint.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

namespace {

struct Sample {
  Tensor x, y;
};

// The second input does nothing.
Sample wave(Index rows) {
  Rng rng(4);
  const Tensor x = rng.uniform({rows, 2}, 100, 160);
  return {x, 1000 + 50 * sin(select(x, 1, 0) / 6) + 2 * rng.normal({rows})};
}

GaussianProcess as_given(const Kernel& kernel, double noise) {
  return {.kernel = kernel, .noise = noise, .standardise = false, .max_iterations = 0};
}

TEST_CASE("the sparse GP's sample of rows is random even if the data came from the same seed") {
  const Tensor x = Rng(0).uniform({4000}, -4, 4);
  const Tensor y = sin(x) + 0.1 * Rng(1).normal({4000});
  const prob::SparseGaussianProcess method{.process = {.restarts = 0, .seed = 0},
                                           .inducing = 12,
                                           .sample_rows = 100,
                                           .final_iterations = 0};
  CHECK(close(fit(method, x, y).mean(x), sin(x), 0.1));
}

}  // namespace

TEST_CASE("a fit finds the noise and the idle input, and is saved whole") {
  const auto [x, y] = wave(150);
  const GpModel model = fit(GaussianProcess{.kernel = parse_kernel("rbf*matern52")}, x, y);
  CHECK(model.noise_variance() == doctest::Approx(4).epsilon(0.3));
  CHECK(model.log_marginal_likelihood == doctest::Approx(max(model.optima).item()).epsilon(1e-4));
  CHECK(model.warnings(x).empty());
  CHECK(max(abs(select(model.predict_gradient(x).mean, 1, 1))).item() < 0.1);

  const GaussianProcess again{
      .kernel = model.fitted_kernel(), .noise = model.noise_variance(), .max_iterations = 0};
  CHECK(close(fit(again, x, y).predict(x + 1).variance(), model.predict(x + 1).variance(), 1e-8));

  const TemporaryFolder folder;
  save(folder.path("gp"), model);
  GpModel loaded;
  load(folder.path("gp"), loaded);
  CHECK(same_bits(loaded.predict(x + 1).sd(), model.predict(x + 1).sd()));
}

TEST_CASE("the posterior's views agree with one another") {
  const auto [x, y] = wave(20);
  const GaussianProcess method = as_given(Kernel::matern52({.variance = 1e6, .length = 30}), 4);
  const GpModel model = fit(method, x, y);
  const Tensor at = slice(x, 0, 0, 3) + 5;
  const Prediction prediction = model.predict(at);
  CHECK(close(linalg::diagonal(model.covariance(at)), prediction.model_variance, 1e-9));
  CHECK(close(grad([&](const Tensor& z) { return sum(model.mean(z)); }, at),
              model.predict_gradient(at).mean, 1e-9));
  CHECK(check_gradient([&](const Tensor& z) { return model.predict(z).sd(); }, at, {.order = 2}));
  CHECK(
      close(compile([](const GpModel& m, const Tensor& z) { return m.predict(z).sd(); })(model, at),
            prediction.sd(), 1e-9));

  Rng rng(1);
  const Tensor draws =
      (model.sample(at, 20000, rng) - prediction.mean) / sqrt(prediction.model_variance);
  CHECK(close(stack({mean(draws, 0), variance(draws, 0) - 1}), 0, 0.04));

  const Prediction held_out =
      fit(method, slice(x, 0, 1, to_end), slice(y, 0, 1, to_end)).predict(x);
  CHECK(model.leave_one_out().mean.at({0}) == doctest::Approx(held_out.mean.at({0})));
  CHECK(model.leave_one_out().sd().at({0}) == doctest::Approx(held_out.sd().at({0})));
}

TEST_CASE("duplicates without noise fit, and the jitter is reported") {
  const GpModel model =
      fit(GaussianProcess{.noise = Hyperparameter::fixed(0)}, tensor({0, 0, 1}), tensor({1, 1, 2}));
  CHECK(model.jitter > 0);
  CHECK(model.warnings(tensor({0})).size() == 1);
  CHECK(close(model.mean(tensor({0})), 1, 1e-6));
}

TEST_CASE("variances are never negative, and a real clip is reported") {
  const auto quadratic = [](const Tensor& a, const Tensor& b, const Tensors&) {
    return square(1 + matmul(a, transpose(b)));
  };
  const Tensor x = linspace(0, 5, 10);
  const Tensor grid = linspace(0, 5, 200);
  const GpModel model = fit(as_given(Kernel::custom(quadratic), 1e-10), x, square(x));
  CHECK(min(model.predict(grid).model_variance).item() >= 0);
  CHECK(close(model.mean(grid), square(grid), 1e-5));
  CHECK(model.warnings(grid).empty());

  const auto box = [](const Tensor& a, const Tensor& b, const Tensors&) {
    return cast(abs(a - transpose(b)) < 0.5, DType::float64);
  };
  CHECK(fit(as_given(Kernel::custom(box), 0), x, x).warnings(grid).size() == 1);
}

TEST_CASE("a user's kernel is trained like the one that it imitates") {
  const auto bell = [](const Tensor& a, const Tensor& b, const Tensors& log_length) {
    return exp(-0.5 * sum(square((unsqueeze(a, 1) - b) / exp(log_length[0])), 2));
  };
  const auto [x, y] = wave(110);
  const auto evidence = [&](const Kernel& kernel) {
    return fit(GaussianProcess{.kernel = kernel, .restarts = 0}, x, y).log_marginal_likelihood;
  };
  CHECK(evidence(Kernel::custom(bell, {zeros({2})})) ==
        doctest::Approx(evidence(Kernel::rbf())).epsilon(1e-3));
}

TEST_CASE("gradient observations sharpen a fit, and exact data reach a tiny noise") {
  const Tensor x = linspace(0, 12, 8);
  const Tensor grid = linspace(0, 12, 50);
  const GaussianProcess method{.kernel = Kernel::rbf()};
  CHECK(close(fit(method, x, 3 * sin(x), 3 * cos(x)).mean(grid), 3 * sin(grid), 5e-3));
  CHECK(fit(method, grid, sin(grid)).noise_variance() < 1e-7);
}

TEST_CASE("a period is found without a hint") {
  Rng rng(1);
  const Tensor x = rng.uniform({120}, 0, 40);
  const GpModel model = fit(GaussianProcess{.kernel = parse_kernel("periodic + linear")}, x,
                            exp(sin(2 * x)) + 0.2 * x + 0.1 * rng.normal({120}));
  CHECK(close(model.fitted_kernel().parts[0].period.value(), 3.1416, 1e-3));
}

TEST_CASE("a sparse fit predicts like the exact one") {
  const auto [x, y] = wave(400);
  const GaussianProcess method{.kernel = Kernel::rbf(), .restarts = 0};
  const GpModel exact = fit(method, x, y);
  const GpModel sparse = fit(SparseGaussianProcess{method, 20, 200}, x, y);
  CHECK(sparse.log_marginal_likelihood ==
        doctest::Approx(exact.log_marginal_likelihood).epsilon(2e-3));
  CHECK(sparse.warnings(x).empty());
  CHECK(close(sparse.mean(x), exact.mean(x), 3e-4));
  CHECK(close(sparse.predict(x).sd(), exact.predict(x).sd(), 0.02));
}

TEST_CASE("degenerate data fit, and what cannot is refused") {
  CHECK(close(fit(GaussianProcess{}, tensor({1}), tensor({5})).mean(tensor({1, 2})), 5));
  CHECK(close(fit(GaussianProcess{}, tensor({1, 2, 3}), full({3}, 7)).mean(tensor({9})), 7));
  CHECK(
      close(fit(SparseGaussianProcess{}, ones({3}), tensor({1, 2, 3})).mean(tensor({1})), 2, 1e-6));
  CHECK(fails_with([] { fit(GaussianProcess{}, zeros({2000000}), zeros({2000000})); },
                   {"GB", "Sparse"}));
  CHECK(fails_with(
      [] { fit(GaussianProcess{.kernel = Kernel::rbf({.length = ones({3})})}, eye(2), ones({2})); },
      {"2 inputs"}));
}

TEST_CASE("detail far finer than the range of x is not taken for noise") {
  const Tensor x = linspace(0, 100, 160), at = linspace(1, 99, 30);
  CHECK(close(fit(GaussianProcess{}, x, sin(x)).mean(at), sin(at), 0.02));
  CHECK(close(fit(GaussianProcess{.restarts = 0}, x, sin(x) + x / 10).mean(at), sin(at) + at / 10,
              0.02));
  const SparseGaussianProcess sparse{
      .process = {.restarts = 0}, .inducing = 80, .final_iterations = 0};
  CHECK(close(fit(sparse, x, sin(x)).mean(at), sin(at), 0.1));

  const Tensor near = linspace(0, 6, 40), with_far = concat({near, tensor({1e4})});
  CHECK(close(fit(GaussianProcess{}, with_far, sin(3 * with_far)).mean(near), sin(3 * near), 0.02));
}
