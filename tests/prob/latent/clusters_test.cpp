#include <cmath>
#include <reel/engine/io/checkpoint.hpp>
#include <reel/prob/latent/anomaly.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/tests/support/files.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

namespace {

Tensor three_blobs(Index rows) {
  Rng rng(1);
  return gather(matrix({{0, 0}, {10, 0}, {5, 9}}), rng.integers({rows}, 3)) +
         matmul(rng.normal({rows, 2}), matrix({{1, 0.5}, {0, 0.7}}));
}

}  // namespace

TEST_CASE("k-means ends with each row at its nearest centre, and each centre at its rows' mean") {
  on_every_target([] {
    for (const DType dtype : {DType::float64, DType::float32}) {
      const Tensor x = Rng(1).normal({301, 19}, dtype);
      const KMeansModel model = fit(KMeans{.clusters = 7, .restarts = 1, .tolerance = 0}, x);
      const Tensor distances = sum(square(unsqueeze(x, 1) - model.centres), 2);
      const Tensor member = transpose(one_hot(argmin(distances), 7, dtype));
      CHECK(model.converged);
      CHECK(close(model.classify(x), argmin(distances)));
      CHECK(close(model.centres, matmul(member, x) / sum(member, 1, Keep::axes), 1e-5));
      CHECK(model.inertia == doctest::Approx(sum(min(distances, 1)).item()));
    }
  });
}

TEST_CASE("k-means finds the number of blobs, on any threads and at any offset") {
  const Tensor x = three_blobs(5000);
  KMeansModel one, many;
  with_threads(1, [&] { one = fit(KMeans{.clusters = 3}, x); });
  with_threads(3, [&] { many = fit(KMeans{.clusters = 3}, x); });
  CHECK(same_bits(one.centres, many.centres));
  CHECK(close(fit(KMeans{.clusters = 3}, x + 1e9).centres - 1e9, one.centres, 1e-6));
  CHECK(fit(KMeans{}, three_blobs(200)).centres.shape(0) == 3);
  CHECK(silhouette(tensor({0, 1, 5}), indices({0, 0, 1})) == doctest::Approx((0.8 + 0.75) / 3));
}

TEST_CASE("k-means with too few distinct points, or an empty cluster") {
  const Tensor x = tensor({0, 0, 0, 1});
  for (const KMeans& method : {KMeans{.clusters = 3}, KMeans{.start = tensor({0.3, 7, 9})}}) {
    const KMeansModel model = fit(method, x);
    CHECK(model.converged);
    CHECK(model.inertia == 0);
    CHECK(close(sort(flatten(model.centres)), tensor({0, 1})));
    CHECK(model.note == "Only 2 of the points are distinct, too few for 3 clusters.");
  }
  CHECK(fails_with([&] { fit(KMeans{.clusters = 5}, x); }, {"5 for 4 rows"}));
  CHECK(fails_with([&] { fit(KMeans{.clusters = 1}, x * 1e200); }, {"overflow"}));
}

TEST_CASE("a mixture finds the blobs, and its likelihood never falls") {
  const Tensor x = three_blobs(600);
  const MixtureModel model = fit(GaussianMixture{.restarts = 1}, x);
  REQUIRE(model.weights.size() == 3);
  CHECK(close(model.covariances(), broadcast_to(matrix({{1, 0.5}, {0.5, 0.74}}), {3, 2, 2}), 0.15));
  CHECK(mean(model.log_density(x)).item() == doctest::Approx(model.log_likelihood));
  Rng rng(2);
  CHECK(close(moments(model.sample(40000, rng)).covariance, moments(x).covariance, 0.15));
  const Tensor odd = model.anomaly_score(matrix({{5, 3}, {0, 0}}));
  CHECK(close(tail_probability(odd, model.anomaly_score(x)), tensor({1.0 / 601, 1}), 0.1));

  for (const Covariance covariance : {Covariance::full, Covariance::diagonal}) {
    const Tensor history = fit(GaussianMixture{6, covariance, 0.4, 1}, x).history;
    CHECK(min(slice(history, 0, 1, to_end) - slice(history, 0, 0, -1)).item() > -1e-12);
  }
  const TemporaryFolder folder;
  save(folder.path("model.safetensors"), model);
  MixtureModel loaded;
  load(folder.path("model.safetensors"), loaded);
  CHECK(same_bits(loaded.probabilities(x), model.probabilities(x)));
}

TEST_CASE("a mixture that collapses rests on its floor") {
  const MixtureModel model = fit(GaussianMixture{.components = 2, .variance_floor = 0.1},
                                 tensor({9999, 0}, DType::float32));
  CHECK(close(sort(flatten(model.means)), tensor({0, 9999})));
  CHECK(close(model.covariances(), 0.1));
  CHECK(std::isfinite(model.log_likelihood));
  CHECK(model.collapsed == 2);
}

TEST_CASE("a mixture is indifferent to units and to a constant column") {
  const Tensor x = three_blobs(200), other = pad(x * tensor({1e-8, 1e8}), 1, 0, 1);
  const GaussianMixture method{.components = 3, .restarts = 1};
  const MixtureModel model = fit(method, other);
  CHECK(close(model.probabilities(other), fit(method, x).probabilities(x), 1e-6));
  CHECK(model.collapsed == 0);
}

TEST_CASE("one far outlier does not hide the blobs from a mixture") {
  const MixtureModel model =
      fit(GaussianMixture{}, concat({three_blobs(200), matrix({{500, 500}})}));
  CHECK(model.weights.size() == 4);
  CHECK(model.collapsed == 1);
}

TEST_CASE("a few rows of one normal are not split into collapsed components") {
  for (const Shape& shape : {Shape{15, 1}, Shape{20, 2}}) {
    CHECK(fit(GaussianMixture{}, Rng(4).normal(shape)).weights.size() == 1);
  }
  const Tensor with_spike = concat({Rng(4).normal({40}), full({10}, 20)});
  CHECK(fit(GaussianMixture{}, with_spike).collapsed == 1);
}

TEST_CASE("one far row does not raise the variance floor above the clusters") {
  Rng rng(1);
  const Tensor x = concat({rng.normal({300}), rng.normal({300}) + 10, tensor({999999.0})});
  const MixtureModel model = fit(GaussianMixture{}, x);
  CHECK(close(sort(flatten(model.means)), tensor({0, 10, 999999}), 0.2));
  CHECK(close(model.log_density(tensor({0, 10})), std::log(0.5 * 0.3989), 0.05));
}

TEST_CASE("the silhouette refuses a negative label, which would count as the last cluster") {
  CHECK(fails_with([] { silhouette(tensor({0, 1, 5, 9}), indices({0, 0, 1, -1})); }, {"label"}));
}
