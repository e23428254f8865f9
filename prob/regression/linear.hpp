// Linear regression on a basis. The four methods differ in how they restrain the weights, and all
// give a LinearModel. They work in float64, and never form the ill-conditioned normal equations,
// except that the lasso's search does.
#pragma once

#include <optional>
#include <reel/prob/regression/basis.hpp>

namespace reel::prob {

// Minimises |y - f|^2. Among equally good weights it takes the shortest.
struct LeastSquares {
  Basis basis;
};

// Minimises |y - f|^2 + penalty |w|^2.
struct Ridge {
  Basis basis;
  std::optional<double> penalty;  // by default, the best by exact leave-one-out error
};

// Minimises |y - f|^2 / (2 rows) + penalty sum |w|, which sets some weights to exactly zero.
struct Lasso {
  Basis basis;
  std::optional<double> penalty;  // by default, the best by k-fold cross-validation
  Index folds = 10;
  std::uint64_t seed = 0;  // for the folds
};

// The posterior under a normal prior on the weights, and a flat one on the intercept. A precision
// (1 / variance) that is not given is set to maximise the evidence.
struct BayesianLinear {
  Basis basis;
  std::optional<double> prior_precision;
  std::optional<double> noise_precision;
  bool relevance = false;  // a prior precision for each weight, which switches off the useless ones
};

struct LinearModel {
  Features features;
  Frozen weights;             // [1 + functions]: the intercept, and one for each feature
  Frozen covariance_root;     // their covariance is this times its transpose
  Frozen undetermined;        // bool, for each coefficient: least squares could trade it for others
  double noise_variance = 0;  // NaN if the fit has no rows to spare
  double degrees_of_freedom = std::numeric_limits<double>::infinity();  // of that estimate
  double rss = 0;  // the residual sum of squares
  double effective_parameters = 0;
  double penalty = 0;       // ridge and lasso; for Bayes, noise variance / prior variance
  double log_evidence = 0;  // Bayes only
  Frozen prior_precisions;  // Bayes only: [functions], infinite where switched off
  bool converged = true;

  Prediction predict(const Tensor& x) const;

  // In the user's units and in the order of `features.names`, with the intercept first.
  Tensor coefficients() const;
  Tensor standard_errors() const;  // infinite where undetermined
  Tensor covariance() const;
};

LinearModel fit(const LeastSquares& method, const Tensor& x, const Tensor& y);
LinearModel fit(const Ridge& method, const Tensor& x, const Tensor& y);
LinearModel fit(const Lasso& method, const Tensor& x, const Tensor& y);
LinearModel fit(const BayesianLinear& method, const Tensor& x, const Tensor& y);

// The lasso at 100 penalties, falling from the least one that makes every weight zero.
struct LassoPath {
  Tensor penalties;
  Tensor weights;  // [penalties, functions], on the standardised features
  Tensor errors;   // the cross-validated mean squared error at each
};

LassoPath lasso_path(const Lasso& method, const Tensor& x, const Tensor& y);

}  // namespace reel::prob
