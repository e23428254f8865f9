#include <cmath>
#include <numbers>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/linalg/linalg.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;
using Names = std::vector<std::string>;

namespace {

struct Data {
  Tensor x, y;
};

// Only the first three inputs matter.
Data sparse_data(Index rows, Index inputs, std::uint64_t seed = 1) {
  Rng rng(seed);
  const Tensor x = rng.normal({rows, inputs});
  return {x, 5 + matmul(x, pad(tensor({3, -2, 1}), 0, 0, inputs - 3)) + 0.1 * rng.normal({rows})};
}

}  // namespace

TEST_CASE("least squares matches the normal equations, in blocks of rows too") {
  for (const Index rows : {20, 20000}) {
    const auto [x, y] = sparse_data(rows, 4);
    const Tensor a = concat({ones({rows, 1}), x}, 1);
    const Tensor inverse = linalg::inverse(matmul(transpose(a), a));
    const Tensor expected = matmul(inverse, matmul(y, a));
    const Tensor noise = sum(square(y - matmul(a, expected))) / (rows - 5);
    const LinearModel model = fit(LeastSquares{}, x, y);
    CHECK(close(model.coefficients(), expected, 1e-10));
    CHECK(close(model.covariance() / noise, inverse, 1e-10));
    CHECK(sum(model.predict(x).model_variance / noise).item() == doctest::Approx(5));
  }
}

TEST_CASE("polynomial coefficients come back as powers of the user's inputs") {
  const Tensor x = Rng(1).uniform({30, 2}, 2, 5), a = select(x, 1, 0), b = select(x, 1, 1);
  const Tensor y = 2 * a + 3 * b + 4 * a * a + 5 * a * b + 6 * b * b;
  for (const bool intercept : {true, false}) {
    const Basis basis{.kind = BasisKind::polynomial, .size = 2, .intercept = intercept};
    const LinearModel model = fit(LeastSquares{basis}, x, intercept ? y + 1 : y);
    CHECK(close(model.coefficients(), tensor({intercept ? 1.0 : 0.0, 2, 3, 4, 5, 6}), 1e-9));
    CHECK(model.features.names({"a", "b"}) == Names{"intercept", "a", "b", "a^2", "a*b", "b^2"});
  }
}

TEST_CASE("every basis fits a smooth curve far from the origin, and survives being saved") {
  const Tensor x = linspace(2000, 2006, 60), between = linspace(2000.5, 2005.5, 7);
  for (const BasisKind kind :
       {BasisKind::polynomial, BasisKind::chebyshev, BasisKind::fourier, BasisKind::radial}) {
    const LinearModel model = fit(LeastSquares{{.kind = kind, .size = 14}}, x, cos(x));
    const Prediction prediction = model.predict(between);
    CHECK(close(prediction.mean, cos(between), kind == BasisKind::radial ? 1e-2 : 1e-7));
    const TemporaryFolder folder;
    save(folder.path("model.safetensors"), model);
    LinearModel loaded;
    load(folder.path("model.safetensors"), loaded);
    CHECK(same_bits(loaded.predict(between).variance(), prediction.variance()));
  }
  const Basis wave{.kind = BasisKind::fourier, .size = 2, .period = 2 * std::numbers::pi};
  CHECK(close(fit(LeastSquares{wave}, x, cos(x) + 3 * sin(2 * x)).coefficients(),
              tensor({0, 1, 0, 0, 3}), 1e-9));
  CHECK(fails_with([] { fit(Basis{BasisKind::chebyshev, 30}, ones({3, 30})); }, {"at most 5000"}));
}

TEST_CASE("constant and dependent columns are named, and do no harm") {
  const auto [x, y] = sparse_data(12, 3);
  const Tensor more = concat({x, 1.8 * slice(x, 1, 0, 1) + 459.67, full({12, 1}, 0.1)}, 1);
  const LinearModel model = fit(LeastSquares{}, more, y), plain = fit(LeastSquares{}, x, y);
  CHECK(close(cast(model.undetermined, DType::float64), tensor({1, 1, 0, 0, 1, 1})));
  CHECK(close(model.predict(more).sd(), plain.predict(x).sd(), 1e-9));
  CHECK(model.standard_errors().at({2}) == doctest::Approx(plain.standard_errors().at({2})));
  CHECK(rmse(fit(Ridge{}, more, y).predict(more), y) < 0.2);
  CHECK(rmse(fit(Lasso{}, more, y).predict(more), y) < 0.2);
  CHECK(rmse(fit(BayesianLinear{.relevance = true}, more, y).predict(more), y) < 0.2);
}

TEST_CASE("a constant target, and a basis of no functions, give the mean") {
  const auto [x, y] = sparse_data(12, 3);
  const Tensor flat = full({12}, 0.1);
  const Basis none{.kind = BasisKind::polynomial, .size = 0};
  const auto check = [&](auto method) {
    CHECK(close(fit(method, x, flat).predict(x).band().upper, 0.1));
    method.basis = none;
    CHECK(close(fit(method, x, y).predict(x).mean, mean(y).item()));
  };
  check(LeastSquares{});
  check(Ridge{});
  check(Lasso{});
  check(BayesianLinear{});
  check(BayesianLinear{.relevance = true});
}

TEST_CASE("ridge solves its equations, and picks the penalty that leaving one out prefers") {
  const auto [x, clean] = sparse_data(15, 10);
  const Tensor y = clean + Rng(2).normal({15});
  const Basis raw{.standardize = false};
  const LinearModel model = fit(Ridge{raw}, x, y);
  const Tensor slopes = slice(model.coefficients(), 0, 1, to_end);
  CHECK(close(matmul(y - model.predict(x).mean, x), model.penalty * slopes, 1e-10));
  Rng rng(1);
  const Folds folds = k_fold(15, 15, rng);
  const auto error = [&](double factor) {
    return rmse(cross_validate(Ridge{raw, factor * model.penalty}, x, y, folds), y);
  };
  CHECK(error(1) < error(1.6));
  CHECK(error(1) < error(1 / 1.6));
}

TEST_CASE("the lasso meets its optimality conditions, on wide and on collinear features") {
  const auto check = [](const Lasso& method, const Tensor& x, const Tensor& y) {
    const LinearModel model = fit(method, x, y);
    const Tensor w = slice(model.weights, 0, 1, to_end);
    const Tensor pull =
        matmul(y - model.predict(x).mean, model.features(x)) / y.size() / model.penalty;
    CHECK(model.converged);
    CHECK(close(where(w == 0, relu(abs(pull) - 1), pull - sign(w)), 0.0, 1e-5));
    return w;
  };
  const auto [x, y] = sparse_data(30, 100);
  CHECK(close(slice(argsort(-abs(check(Lasso{}, x, y))), 0, 0, 3), indices({0, 1, 2})));
  const Tensor t = linspace(0, 1, 50);
  check(Lasso{{BasisKind::polynomial, 15}, 1e-6}, t, sin(9 * t));

  const LassoPath path = lasso_path(Lasso{}, x, y);
  CHECK(close(select(path.weights, 0, 0), 0.0));
  CHECK(norm(select(path.weights, 0, 1)).item() > 0);
}

TEST_CASE("Bayesian regression keeps the prior where the data is silent") {
  const BayesianLinear method{{.intercept = false, .standardize = false}, 1.0, 1.0};
  const LinearModel model = fit(method, matrix({{1, 0}}), tensor({1}));
  CHECK(close(model.coefficients(), tensor({0, 0.5, 0})));
  CHECK(close(model.covariance(), linalg::diagonal_matrix(tensor({0, 0.5, 1}))));
  CHECK(model.log_evidence == doctest::Approx(-0.25 - 0.5 * std::log(4 * std::numbers::pi)));
}

TEST_CASE("the Bayesian band is narrowest in the middle of the data") {
  const Tensor x = linspace(80, 100, 21), y = 2 * x + Rng(1).normal({21});
  const LinearModel model = fit(BayesianLinear{.prior_precision = 1e-6}, x, y);
  CHECK(argmin(model.predict(linspace(0, 200, 201)).sd()).item() == 90);
}

TEST_CASE("the evidence is at a peak, and relevance switches off useless inputs") {
  const auto [x, y] = sparse_data(60, 10);
  const LinearModel best = fit(BayesianLinear{}, x, y);
  const double prior = best.prior_precisions.at({0}), noise = 1 / best.noise_variance;
  for (const double factor : {0.99, 1.01}) {
    CHECK(fit(BayesianLinear{{}, factor * prior, noise}, x, y).log_evidence < best.log_evidence);
    CHECK(fit(BayesianLinear{{}, prior, factor * noise}, x, y).log_evidence < best.log_evidence);
  }
  const LinearModel sparse = fit(BayesianLinear{.relevance = true}, x, y);
  CHECK(sparse.converged);
  CHECK(sparse.log_evidence > best.log_evidence);
  CHECK(max(slice(sparse.prior_precisions, 0, 0, 3)).item() < 2);
  CHECK(min(slice(sparse.prior_precisions, 0, 3, 10)).item() > 100);
  CHECK(sparse.effective_parameters < 8);
}

TEST_CASE("every method is calibrated, and indifferent to units") {
  const auto [x, y] = sparse_data(200, 8);
  const Data test = sparse_data(4000, 8, 2);
  const Tensor units = pow(10.0, linspace(-9, 9, 8));
  const auto check = [&](const auto& method) {
    const Prediction prediction = fit(method, x, y).predict(test.x);
    CHECK(std::abs(coverage(prediction, test.y) - 0.95) < 0.03);
    const Prediction scaled = fit(method, x * units, y * 1e-12).predict(test.x * units);
    CHECK(close(scaled.band().upper * 1e12, prediction.band().upper, 1e-6));
  };
  check(LeastSquares{});
  check(Ridge{});
  check(Lasso{});
  check(BayesianLinear{});
  check(BayesianLinear{.relevance = true});
}

TEST_CASE("the lasso keeps a clear effect that is a millionth of the largest") {
  Rng rng(1);
  const Tensor x = rng.normal({100, 3});
  const Tensor y = matmul(x, tensor({1e6, 1.0, 0.0})) + 0.01 * rng.normal({100});
  CHECK(close(fit(Lasso{}, x, y).coefficients() - tensor({0.0, 1e6, 1.0, 0.0}), 0, 0.01));
}

TEST_CASE("a float32 column that is the sum of two others is undetermined") {
  Rng rng(1);
  const Tensor parts = rng.normal({50, 2}, DType::float32) + 3;
  const Tensor x = concat({parts, sum(parts, 1, Keep::axes)}, 1);
  const LinearModel model = fit(LeastSquares{}, x, sum(parts, 1) + rng.normal({50}));
  CHECK(all(slice(model.undetermined, 0, 1, to_end)).item() == 1);
  CHECK(max(abs(model.coefficients())).item() < 3);
}

TEST_CASE("on few rows a band is Student's, unless the noise is given") {
  const Tensor x = tensor({0, 1, 2, 3, 4}), y = tensor({0.1, 0.8, 2.3, 2.9, 4.2});
  const auto reach = [&](const auto& method) {
    const Prediction prediction = fit(method, x, y).predict(x);
    return (prediction.band().upper - prediction.mean) / prediction.sd();
  };
  CHECK(close(reach(LeastSquares{}), 3.182446, 1e-6));  // three rows to spare
  CHECK(close(reach(BayesianLinear{.noise_precision = 20}), 1.959964, 1e-6));
}
