#include <cmath>
#include <numbers>
#include <reel/linalg/linalg.hpp>
#include <reel/prob/latent/kernel_pca.hpp>
#include <reel/prob/latent/moments.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <reel/tests/support/testing.hpp>

using namespace reel;
using namespace reel::prob;
using namespace reel::testing;

namespace {

Tensor walks(Index rows, Index inputs) { return cumsum(Rng(1).normal({rows, inputs}), 1); }

}  // namespace

TEST_CASE("moments match their definition, with the same bits on any threads") {
  on_every_target([] {
    for (const Index inputs : {1, 23, 24, 53}) {
      const Tensor x = walks(inputs == 1 ? 1 : 333, inputs), z = x - mean(x, 0);
      const Moments found = moments(x + 100);
      CHECK(close(found.scaling.centre, mean(x, 0) + 100));
      CHECK(close(found.covariance, matmul(transpose(z), z) / x.shape(0)));
    }
  });
  Tensor one, many;
  with_threads(1, [&] { one = moments(walks(5000, 30)).covariance; });
  with_threads(3, [&] { many = moments(walks(5000, 30)).covariance; });
  CHECK(same_bits(one, many));
}

TEST_CASE("PCA loses exactly the variance that it leaves out, for tall and wide data") {
  for (const Index rows : {8, 200}) {
    const Tensor x = walks(rows, 12);
    const PcaModel model = fit(Pca{.components = 3}, x);
    const Tensor scores = model.transform(x), error = x - model.restore(scores);
    CHECK(close(matmul(transpose(scores), scores) / (rows - 1),
                linalg::diagonal_matrix(model.variances), 1e-11));
    CHECK(close(sum(square(error)) / (rows - 1), model.total_variance - sum(model.variances)));
    CHECK(close(model.anomaly_score(x), norm(error, 1)));
    const Tensor constant_too = concat({x * 1e6, full({rows, 1}, 0.1)}, 1);
    CHECK(fit(Pca{3, true}, constant_too).total_variance ==
          doctest::Approx(12.0 * rows / (rows - 1)));
  }
}

TEST_CASE("PCA is accurate under a large offset, and for tiny variances") {
  const Tensor two = matrix({{10001, 10000}, {10000, 10001}}, DType::float32);
  for (const Index copies : {1, 50}) {
    const PcaModel model = fit(Pca{.components = 1}, concat(Tensors(copies, two)));
    CHECK(close(model.axes * sign(select(model.axes, 0, 0)), matrix({{1}, {-1}}) / std::sqrt(2)));
    CHECK(close(model.variances, copies / (2.0 * copies - 1)));
  }
  const Tensor x = walks(500, 2), thin = matmul(x, matrix({{1, 1}, {0, 1e-9}}));
  CHECK(close(fit(Pca{}, x + 1e9).variances, fit(Pca{}, x).variances, 1e-7));
  CHECK(close(prod(fit(Pca{}, thin).variances) * 1e18, prod(fit(Pca{}, x).variances), 1e-5));
  CHECK(fails_with([&] { fit(Pca{3}, x); }, {"from 1 to 2 components"}));
  CHECK(fails_with([] { fit(Pca{}, tensor({1, 2, NAN})); }, {"row 2"}));
}

TEST_CASE("kernel PCA with a long length is PCA, and with a short one separates rings") {
  const Tensor x = walks(40, 3), fresh = 0.5 * x + 1;
  const KernelPcaModel wide = fit(KernelPca{.length = 1e3}, x);
  CHECK(close(abs(wide.transform(fresh)) * 1e3, abs(fit(Pca{2}, x).transform(fresh)), 1e-3));

  const Tensor angle = arange(30) * (std::numbers::pi / 15);
  const Tensor ring = stack({cos(angle), sin(angle)}, 1);
  const KernelPcaModel model =
      fit(KernelPca{.components = 1, .length = 1}, concat({0.2 * ring, 3 * ring}));
  CHECK(max(model.transform(0.2 * ring) * model.transform(3 * ring)).item() < -0.1);
  CHECK(model.anomaly_score(matrix({{0, 9}})).item() > max(model.anomaly_score(3 * ring)).item());
}

TEST_CASE("kernel PCA finds the same few axes alone as among all, however slowly the values fall") {
  const Tensor x = Rng(1).normal({300, 3});
  for (const double length : {3.0, 0.2}) {
    const KernelPcaModel few = fit(KernelPca{2, length}, x), many = fit(KernelPca{100, length}, x);
    CHECK(close(few.transform(x), slice(many.transform(x), 1, 0, 2), 1e-8));
  }
}

TEST_CASE("probabilistic PCA: EM reaches the closed form, whose density and samples are normal") {
  const Tensor x = walks(300, 6) * 100 + 7;
  for (const bool standardize : {false, true}) {
    const PpcaModel model = fit(Ppca{2, standardize}, x), em = fit(PpcaByEm{2, standardize}, x);
    CHECK(em.converged);
    CHECK(close(em.transform(x), model.transform(x), 1e-4));
    CHECK(close(select(em.history, 0, -1), mean(model.log_density(x)), 1e-10));
    CHECK(min(slice(em.history, 0, 1, to_end) - slice(em.history, 0, 0, -1)).item() > -1e-12);

    const Tensor c = model.covariance(), z = x - mean(x, 0);
    const Tensor expected = -0.5 * (sum(matmul(z, linalg::inverse(c)) * z, 1) +
                                    linalg::log_determinant(2 * std::numbers::pi * c));
    CHECK(close(model.log_density(x), expected));
    Rng rng(2);
    CHECK(close(moments(model.sample(20000, rng)).covariance / c, ones_like(c), 0.04));
  }
  const Tensor plane = matmul(walks(20, 1), ones({1, 4}));
  CHECK(all(is_finite(fit(Ppca{2}, plane).log_density(plane))).item() == 1);
  CHECK(all(is_finite(fit(PpcaByEm{2}, plane).log_density(plane))).item() == 1);
}

TEST_CASE("EM keeps the axes that are far shorter than the first") {
  for (const double longest : {1e2, 1e4}) {
    const Tensor x = Rng(1).normal({200, 5}) * tensor({longest, 1.0, 0.3, 0.1, 0.1});
    CHECK(std::abs(fit(PpcaByEm{3}, x).noise_variance / fit(Ppca{3}, x).noise_variance - 1) < 0.01);
  }
}
