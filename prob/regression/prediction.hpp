// Every regression method has one shape. A method is a struct of options, `fit` gives a model that
// is a savable tree, and the model's `predict` gives a Prediction:
//
//   const auto model = fit(Ridge{.penalty = 0.1}, x, y);   // x is [rows, inputs], y is [rows]
//   const Prediction prediction = model.predict(x_test);
//   const Scores scores = score(prediction, y_test);
#pragma once

#include <limits>
#include <reel/engine/tensor.hpp>

namespace reel::prob {

struct Band {
  Tensor lower, upper;
};

// A normal distribution for each row; all three tensors have the same shape. More data shrinks the
// model's variance, but not the noise.
struct Prediction {
  Tensor mean;
  Tensor model_variance;  // of the underlying function
  Tensor noise_variance;  // of an observation around that function

  // Of the estimate of the noise. If finite, bands and coverage follow Student's t.
  double degrees_of_freedom = std::numeric_limits<double>::infinity();

  Tensor variance() const;  // of a new observation: the sum of the two
  Tensor sd() const;

  // Central intervals that hold a new observation, and the function, with that probability.
  Band band(double probability = 0.95) const;
  Band model_band(double probability = 0.95) const;
};

// Each score is a mean over the rows, and `y` must have the shape of the mean.
double rmse(const Prediction& prediction, const Tensor& y);
double log_likelihood(const Prediction& prediction, const Tensor& y);
double coverage(const Prediction& prediction, const Tensor& y, double probability = 0.95);

// The continuous ranked probability score: the integral of (cdf(t) - [y <= t])^2. It has the units
// of y, lower is better, and with no variance it is the absolute error.
double crps(const Prediction& prediction, const Tensor& y);

struct Scores {
  double rmse = 0;
  double log_likelihood = 0;
  double coverage95 = 0;
  double crps = 0;
};

Scores score(const Prediction& prediction, const Tensor& y);

}  // namespace reel::prob
