#include <cmath>
#include <numbers>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/prob/surrogates/indices.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

namespace reel::prob {
namespace {

using namespace testing;
using std::numbers::pi;

Tensor column(const Tensor& x, Index i) { return select(x, 1, i); }

Tensor ishigami(const Tensor& x) {
  return sin(column(x, 0)) * (1 + 0.1 * pow(column(x, 2), 4)) + 7 * square(sin(column(x, 1)));
}
Inputs ishigami_inputs() { return uniform_inputs(full({3}, -pi), full({3}, pi)); }
Tensor ishigami_first() { return tensor({0.3139052, 0.4424111, 0}); }
Tensor ishigami_total() { return tensor({0.5575889, 0.4424111, 0.2436837}); }

// In awkward units.
Inputs smooth_inputs() { return {Input::uniform("a", 1e6, 3e6), Input::uniform("b", 0, 1e-5)}; }
Tensor smooth(const Tensor& x) {
  return 5e3 + 100 * sin(column(x, 0) * 1e-6) * exp(column(x, 1) * 1e5);
}

bool holds(const Band& band, const Tensor& value) {
  return all((band.lower <= value) & (value <= band.upper)).item() != 0;
}

TEST_CASE("the polynomials are orthonormal under every family of input") {
  const Tensor z = linspace(-8, 8, 3201), weights = softmax(-square(z) / 2);
  for (const Input& input :
       {Input::uniform("x", 2, 5), Input::log_uniform("x", 1e-3, 10), Input::normal("x", 40, 3),
        Input::log_normal("x", 1, 0.5), Input::triangular("x", -1, 0, 4),
        Input::truncated_normal("x", 0, 2, -1, 5), Input::truncated_normal("x", 0, 1, 6, 9)}) {
    CAPTURE(to_string(input));
    const Tensor p = orthonormal_polynomials({input}, 4)({{}, {0}, {0, 0}, {0, 0, 0}, {0, 0, 0, 0}},
                                                         input.quantile(normal_cdf(z)));
    CHECK(close(matmul(p * weights, transpose(p)), eye(5), 1e-4));
  }
}

TEST_CASE("chaos finds a polynomial exactly, and with it the moments and indices") {
  Rng rng(1);
  const Inputs inputs{Input::normal("a", 0, 2), Input::uniform("b", -1, 1),
                      Input::log_normal("c", 0, 1), Input::uniform("idle", 5, 6)};
  const Tensor x = random_design(inputs, 40, rng);
  const Tensor y = 7 + column(x, 0) + 3 * column(x, 0) * column(x, 1) + square(log(column(x, 2)));
  const ChaosModel model = fit(PolynomialChaos{inputs}, x, y);  // the variances are 4, 12 and 2
  CHECK(model.degree() == 2);
  CHECK(model.output_mean() == doctest::Approx(8).epsilon(1e-10));
  CHECK(model.output_variance() == doctest::Approx(18).epsilon(1e-10));
  CHECK(close(model.first_order_indices(), tensor({4, 0, 2, 0}) / 18, 1e-10));
  CHECK(close(model.total_indices(), tensor({16, 12, 2, 0}) / 18, 1e-10));
  CHECK(close(select(model.second_order_indices(), 0, 0), tensor({0, 12, 0, 0}) / 18, 1e-10));
}

TEST_CASE("chaos finds a few terms among many inputs, and none in noise") {
  Rng rng(2);
  const Inputs inputs = uniform_inputs(-ones({40}), ones({40}));
  const Tensor x = latin_hypercube(inputs, 80, rng), fresh = random_design(inputs, 50, rng);
  const auto f = [](const Tensor& at) {
    return column(at, 3) * (2 + square(column(at, 17))) + pow(column(at, 30), 3);
  };
  const PolynomialChaos method{.inputs = inputs, .validate = false};
  CHECK(close(fit(method, x, f(x)).mean(fresh), f(fresh), 1e-9));
  CHECK(fit(method, x, rng.normal({80})).terms.size() <= 3);
}

TEST_CASE("an input that never varied gets no terms") {
  Rng rng(3);
  const Tensor x = concat({full({30, 1}, 0.9), rng.uniform({30, 1})}, 1);
  const ChaosModel model = fit(PolynomialChaos{}, x, exp(column(x, 1)));
  CHECK(close(model.total_indices(), tensor({0, 1})));
  CHECK(close(fit(PolynomialChaos{}, x, full({30}, 4)).predict(x).mean, 4));
}

TEST_CASE("Ishigami's indices from a Latin hypercube with failed runs") {
  Rng rng(4);
  const Tensor x = latin_hypercube(ishigami_inputs(), 200, rng);
  const Tensor y = where(arange(200) < 7, NAN, ishigami(x));
  const SurrogateIndices exact = sobol_indices(PolynomialChaos{}, ishigami_inputs(), x, y, rng);
  CHECK(close(exact.first, ishigami_first(), 1e-4));
  CHECK(close(exact.total, ishigami_total(), 1e-4));
  CHECK(exact.runs == 200);
  CHECK(exact.failed_runs == 7);
  CHECK(exact.explained > 0.9999);
  CHECK(exact.outside < 0.05);

  const SurrogateIndices rough = sobol_indices(RadialBasis{}, ishigami_inputs(), x, y, rng, {1024});
  CHECK(close(rough.total, ishigami_total(), 0.1));
  CHECK(holds(rough.first_band, ishigami_first()));
  CHECK(holds(rough.total_band, ishigami_total()));
}

TEST_CASE("every surrogate predicts, has sound error bars and slopes, and can be saved") {
  Rng rng(5);
  const Tensor x = latin_hypercube(smooth_inputs(), 40, rng), y = smooth(x) + rng.normal({40});
  const Tensor fresh = random_design(smooth_inputs(), 300, rng);
  const Tensor truth = smooth(fresh) + rng.normal({300});
  const TemporaryFolder folder;
  REQUIRE(usual_surrogates(x).size() == 4);
  for (const Surrogate& method : usual_surrogates(x)) {
    CAPTURE(name_of(method));
    const SurrogateModel model = fit(method, x, y);
    const Prediction prediction = model.predict(fresh);
    CHECK(rmse(prediction, truth) < 2.5);
    CHECK(coverage(prediction, truth) > 0.8);
    CHECK(mean(prediction.sd()).item() < 2 * rmse(prediction, truth));
    CHECK(close(model.mean(fresh), prediction.mean));

    const auto along = [&](const Tensor& t) { return sum(model.mean(slice(x, 0, 0, 3) * t)); };
    const Tensor difference = (along(scalar(1 + 1e-4)) - along(scalar(1 - 1e-4))) / 2e-4;
    CHECK(close(grad(along, scalar(1)), difference, 1e-4));

    save(folder.path("model"), model);
    SurrogateModel copy;
    load(folder.path("model"), copy);
    CHECK(close(copy.predict(fresh).sd(), prediction.sd(), 1e-9));
    CHECK(close(copy.mean(fresh), prediction.mean));
  }
}

TEST_CASE("the radial basis on one input is the natural cubic spline") {
  const RadialModel model = fit(RadialBasis{0}, tensor({0, 1, 2, 3}), tensor({0, 1, 1, 0}));
  const Prediction at = model.predict(tensor({1, 1.5, 4, 5}));  // f'' is -1.2 at 1 and 2
  CHECK(close(at.mean, tensor({1, 1.15, -1.2, -2.4}), 1e-9));
  CHECK(at.sd().at({0}) < 1e-6);
  CHECK(at.sd().at({1}) > 0.01);
  CHECK(at.sd().at({3}) > at.sd().at({2}));
}

TEST_CASE("cross-validation ranks the right kind first") {
  Rng rng(6);
  const Tensor x = rng.uniform({40, 2}), y = pow(column(x, 0), 3) - column(x, 0) * column(x, 1);
  const auto ranking =
      compare_surrogates({RadialBasis{}, PolynomialChaos{}}, x, y, k_fold(40, 4, rng));
  CHECK(name_of(ranking[0].method) == "polynomial chaos");
  CHECK(ranking[0].explained > 1 - 1e-12);
  CHECK(ranking[1].explained > 0.9);
}

TEST_CASE("points beyond the ranges or off correlated data are flagged") {
  const Tensor t = linspace(0, 1, 50);
  const TrainingRegion region = training_region(stack({t, 100 * t, full({50}, 3)}, 1));
  const Tensor points = matrix(
      {{0.51, 51, 3}, {1, 100, 3}, {1.1, 110, 3}, {0.9, 10, 3}, {0.5, 50, 3.01}, {NAN, 50, 3}});
  CHECK(close(cast(region.is_outside(points), DType::float64), tensor({0, 0, 1, 1, 1, 1})));
}

TEST_CASE("surrogates refuse what they cannot fit") {
  Rng rng(7);
  const Tensor x = linspace(-1, 1, 12);
  const Inputs one{Input::log_uniform("rate", 1, 2)};
  CHECK(fails_with([&] { fit(PolynomialChaos{one}, x, x); }, {"rate", "positive", "-1"}));
  CHECK(fails_with([&] { fit(PolynomialChaos{ishigami_inputs()}, x, x); }, {"3 inputs"}));
  CHECK(fails_with([&] { fit(RadialBasis{}, zeros({3001}), zeros({3001})); }, {"3000"}));
  CHECK(fails_with([&] { sobol_indices(RadialBasis{}, one, x, log(x), rng); }, {"got 6"}));
  CHECK(fails_with([&] { sobol_indices(RadialBasis{}, one, x, 0 * x, rng); }, {"no variance"}));
}

}  // namespace
}  // namespace reel::prob
