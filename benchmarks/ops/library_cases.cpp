#include <reel/benchmarks/ops/cases.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/cholesky.hpp>
#include <reel/linalg/fft.hpp>
#include <reel/linalg/least_squares.hpp>
#include <reel/linalg/parts.hpp>
#include <reel/linalg/solve.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/nn/layers/attention.hpp>
#include <reel/nn/layers/convolution.hpp>
#include <reel/nn/layers/dropout.hpp>
#include <reel/nn/layers/embedding.hpp>
#include <reel/nn/layers/pooling.hpp>
#include <reel/nn/train/losses.hpp>
#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/latent/kernel_pca.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/latent/pca.hpp>
#include <reel/prob/latent/ppca.hpp>
#include <reel/prob/regression/linear.hpp>
#include <reel/prob/regression/logistic.hpp>

namespace reel::bench {
namespace {

// Vectors are squared, since libraries differ in their signs.
std::vector<Case> matrices() {
  using namespace linalg;
  return {
      {"matmul_batch", "x x", [](In a, In b) { return matmul(a, b); }},
      {"cholesky", "definite", cholesky},
      {"cholesky_solve", "factor sides", cholesky_solve},
      {"cholesky_inverse", "factor", cholesky_inverse},
      {"solve_triangular", "factor sides", [](In a, In b) { return solve_triangular(a, b); }},
      {"solve", "general sides", solve},
      {"inverse", "general", inverse},
      {"log_determinant", "general", log_determinant},
      {"qr", "tall", [](In a) { return square(qr(a).q); }},
      {"least_squares", "tall tall_sides", [](In a, In b) { return least_squares(a, b).solution; }},
      {"pseudo_inverse", "general", [](In a) { return pseudo_inverse(a); }},
      {"eigenvalues", "definite", eigenvalues},
      {"eigh", "definite", [](In a) { return square(truncated_eigh(a, 1).vectors); }},
      {"singular_values", "x", singular_values},
      {"svd", "x", [](In a) { return square(truncated_svd(a, 1).v); }},
      {"trace", "x", trace},
      {"lower_triangle", "x", [](In a) { return lower_triangle(a); }},
      {"symmetric_part", "x", symmetric_part},
      {"rfft", "x", [](In x) { return rfft(x); }},
      {"irfft_of_rfft", "x", [](In x) { return irfft(rfft(x, 1), x.shape(1), 1); }},
  };
}

template <class Norm>
Norm norm_layer(In weight, In bias) {
  Norm layer(weight.size(), {.dtype = weight.dtype()});
  layer.weight = weight;
  layer.bias = bias;
  return layer;
}

Tensor batch_norm(In x, In weight, In bias) {
  auto layer = norm_layer<nn::BatchNorm>(weight, bias);
  Rng rng;
  nn::Context training(layer, rng);
  return layer(x, training);
}

Tensor dropout(In x, In seed) {
  Rng rng = generator(seed);
  nn::Dropout layer{0.25};
  nn::Context training(layer, rng);
  return layer(x, training);
}

Tensor embed(In table, In tokens) {
  nn::Embedding layer;
  layer.weight = table;
  return layer(tokens);
}

std::vector<Case> layers() {
  return {
      {"linear", "x weight row", [](In x, In w, In b) { return nn::Linear(w, b)(x); }},
      {"layer_norm", "x row row",
       [](In x, In w, In b) { return norm_layer<nn::LayerNorm>(w, b)(x); }},
      {"batch_norm", "x row row", batch_norm},
      {"dropout", "x seed", dropout},
      {"embedding", "weight labels", embed},
      {"leaky_relu", "wide", [](In x) { return nn::leaky_relu(x); }},
      {"gelu", "wide", nn::gelu},
      {"silu", "wide", nn::silu},
      {"mse", "x x", nn::mse},
      {"cross_entropy", "wide labels", nn::cross_entropy},
      {"binary_cross_entropy", "wide fraction", nn::binary_cross_entropy},
      {"gaussian_nll", "x x x", nn::gaussian_nll},
  };
}

Tensor attend(const Tensors& given, bool causal) {
  nn::MultiHeadAttention layer;
  layer.heads = 3;
  for (int i = 0; nn::Linear * part : {&layer.query, &layer.key, &layer.value, &layer.output}) {
    part->weight = given[++i];
  }
  return layer(given[0], causal ? nn::causal_mask(given[0].shape(1)) : Tensor{});
}

std::vector<Case> sequences() {
  const char* projected = "x weight weight weight weight";
  return {
      {"attention", projected, [](const Tensors& x) { return attend(x, false); }},
      {"causal_attention", projected, [](const Tensors& x) { return attend(x, true); }},
      {"convolve_signal", "x taps row", [](In x, In w, In b) { return nn::convolve(x, w, b); }},
  };
}

std::vector<Case> images() {
  using namespace nn;
  return {
      {"convolve", "x kernel row",
       [](In x, In w, In b) { return convolve(x, w, b, {.padding = 1}); }},
      {"convolve_strided", "x kernel row",
       [](In x, In w, In b) { return convolve(x, w, b, {.stride = 2}); }},
      {"convolve_transposed", "x kernel row",
       [](In x, In w, In b) { return convolve_transposed(x, w, b, {.stride = 2}); }},
      {"max_pool", "x", [](In x) { return max_pool(x, 2); }},
      {"mean_pool", "x", [](In x) { return mean_pool(x, 3); }},
      {"global_mean_pool", "x", global_mean_pool},
      {"upsample_nearest", "x", [](In x) { return upsample(x, 2); }},
      {"upsample_linear", "x", [](In x) { return upsample(x, 2, Interpolation::linear); }},
  };
}

// Each is fitted, and then applied to the same rows. The settings ask for the same work of a peer.
std::vector<Case> models() {
  using namespace prob;
  static constexpr Basis raw{.standardize = false};
  return {
      {"linear_regression", "x target",
       [](In x, In y) { return fit(prob::LeastSquares{}, x, y).predict(x).mean; }},
      {"ridge", "x target", [](In x, In y) { return fit(Ridge{raw, 1.0}, x, y).predict(x).mean; }},
      {"ridge_search", "x target", [](In x, In y) { return fit(Ridge{}, x, y).predict(x).mean; }},
      {"lasso", "x target", [](In x, In y) { return fit(Lasso{raw, 0.01}, x, y).predict(x).mean; }},
      {"bayesian_linear", "x target",
       [](In x, In y) { return fit(BayesianLinear{raw}, x, y).predict(x).sd(); }},
      {"logistic", "x classes",
       [](In x, In y) { return square(fit(Logistic{raw, 2.0}, x, y).probabilities(x)); }},
      {"pca", "x", [](In x) { return fit(Pca{3}, x).transform(x); }},
      {"ppca", "x", [](In x) { return fit(Ppca{3}, x).log_density(x); }},
      {"kmeans", "x",
       [](In x) {
         const KMeans method{.max_iterations = 10, .tolerance = 0, .start = slice(x, 0, 0, 5)};
         return fit(method, x).classify(x);
       }},
      {"mixture", "x",
       [](In x) {
         const GaussianMixture method{.components = 3, .restarts = 1, .max_iterations = 5};
         return fit(method, x).log_density(x);
       }},
  };
}

std::vector<Case> kernel_models() {
  using namespace prob;
  return {
      {"kernel_pca", "x", [](In x) { return fit(KernelPca{2, 2.0}, x).transform(x); }},
      {"gaussian_process", "x target",
       [](In x, In y) {
         return fit(GaussianProcess{.restarts = 0, .max_iterations = 0}, x, y).predict(x).sd();
       }},
  };
}

}  // namespace

std::vector<Family> library_families() {
  return {
      {"matrices", {{1, 7, 7}, {1, 33, 33}, {2000, 3, 3}, {16, 33, 33}, {1, 260, 260}}, matrices()},
      {"layers", {{2, 7}, {64, 33}, {10000, 7}, {2000, 130}}, layers()},
      {"sequences", {{1, 7, 6}, {16, 33, 33}, {4, 130, 66}}, sequences()},
      {"images", {{1, 7, 7, 3}, {16, 33, 33, 7}, {2, 65, 65, 33}}, images()},
      {"models", {{64, 7}, {2000, 33}, {1000, 130}, {100000, 7}}, models(), Reach::eager},
      {"kernel_models", {{64, 7}, {700, 7}}, kernel_models(), Reach::eager},
  };
}

}  // namespace reel::bench
