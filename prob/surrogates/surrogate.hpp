// A surrogate is a cheap stand-in for a simulator, fitted to some of its runs. Here the four kinds
// share one type, so that the data can choose among them:
//
//   const auto ranking = compare_surrogates(usual_surrogates(x), x, y, k_fold(rows, 5, rng));
//   const SurrogateModel model = fit(ranking.front().method, x, y);
//   const Tensor guesses = model.region.is_outside(x_new);
#pragma once

#include <reel/prob/gp/gaussian_process.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/surrogates/chaos.hpp>
#include <reel/prob/surrogates/network.hpp>
#include <reel/prob/surrogates/radial.hpp>
#include <reel/prob/surrogates/region.hpp>
#include <variant>

namespace reel::prob {

using Surrogate =
    std::variant<GaussianProcess, SparseGaussianProcess, PolynomialChaos, RadialBasis, Networks>;

std::string name_of(const Surrogate& method);  // such as "polynomial chaos"

// A savable tree that holds one of the models. Predictions are differentiable in x.
struct SurrogateModel {
  Prediction predict(const Tensor& x) const;
  Tensor mean(const Tensor& x) const;  // cheaper than `predict`

  TrainingRegion region;
  std::optional<GpModel> process;
  std::optional<ChaosModel> chaos;
  std::optional<RadialModel> radial;
  std::optional<NetworkModel> networks;
};

SurrogateModel fit(const Surrogate& method, const Tensor& x, const Tensor& y);

// Each kind that suits data of this size, with its defaults. `inputs` are for polynomial chaos.
std::vector<Surrogate> usual_surrogates(const Tensor& x, const Inputs& inputs = {},
                                        std::uint64_t seed = 0);

struct SurrogateScore {
  Surrogate method;
  Prediction held_out;  // each row, by a fit that did not see it
  Scores scores;
  double explained = 0;  // 1 - mean square error / variance of y, known as Q^2
};

// By cross-validation, with the lowest RMSE first.
std::vector<SurrogateScore> compare_surrogates(const std::vector<Surrogate>& methods,
                                               const Tensor& x, const Tensor& y,
                                               const Folds& folds);

double explained_variance(const Tensor& predicted, const Tensor& y);  // 1 if both are one constant

}  // namespace reel::prob
