// Logistic regression, and softmax regression for more than two classes: the probabilities are the
// softmax of linear functions. Newton's method finds the weights, and the curvature there gives
// their covariance (Laplace's approximation).
#pragma once

#include <optional>
#include <reel/prob/regression/basis.hpp>

namespace reel::prob {

// Minimises the negative log likelihood + penalty |w|^2 / 2, over the weights of every class.
struct Logistic {
  Basis basis;
  // By default it maximises the evidence, which also keeps the weights of separable classes finite.
  std::optional<double> penalty;

  static constexpr Index most_weights = 5000;  // (functions + 1) (classes - 1)
};

struct LogisticModel {
  Features features;
  Frozen weights;          // [1 + functions, classes]
  Frozen covariance_root;  // [1 + functions, classes, directions]
  double penalty = 0;
  double log_likelihood = 0;  // of the training rows, per row
  bool converged = false;

  Tensor probabilities(const Tensor& x) const;  // [rows, classes]
  Tensor classify(const Tensor& x) const;       // int64 [rows]: the likeliest class

  // Of the one-hot label, so each tensor is [rows, classes]. The mean is the probability p, and the
  // variance p (1 - p) is split into the uncertainty of p itself and the rest.
  Prediction predict(const Tensor& x) const;

  // [1 + functions, classes - 1]: of the log odds of each later class against class 0, in the
  // user's units and the order of `features.names`.
  Tensor coefficients() const;
  Tensor standard_errors() const;
};

// The labels are whole numbers from 0, and every class up to the largest has a row.
LogisticModel fit(const Logistic& method, const Tensor& x, const Tensor& labels);

}  // namespace reel::prob
