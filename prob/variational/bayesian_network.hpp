// Regression with a Bayesian neural network (Neal, 1996): a posterior over all the weights and the
// noise level, where training would give one value of each. Predictions average over its draws.
//
//   const BayesianNetwork network = fit(BayesianMlp{.hidden = {16}}, x, y);
//   const Prediction prediction = network.predict(x_test);
#pragma once

#include <functional>
#include <reel/nn/layers/linear.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

enum class Inference : std::uint8_t {
  nuts,         // the reference, for hundreds of weights and rows
  variational,  // mean-field, with mini-batches: for more of both, but rough
};

// The priors are for standardised data. A weight is Normal(0, weight_sd / sqrt(inputs of its
// layer)), a bias is Normal(0, weight_sd), and the noise level, for NUTS, is HalfNormal(1).
struct BayesianMlp {
  std::vector<Index> hidden = {16};
  nn::Activation activation = tanh;
  double weight_sd = 2;
  Inference inference = Inference::nuts;
  Index draws = 1000;  // in all

  Index chains = 4;  // for NUTS, with
  Index warmup = 300;
  Index batch_size = 256;  // for variational inference, with
  int rounds = 10;

  std::uint64_t seed = 0;
  std::function<bool(Index done, Index total)> monitor;  // false stops the fit
};

struct BayesianNetwork {
  Scaling inputs, output;
  nn::Mlp shape;    // for the layout of a row of `weights`
  Frozen weights;   // [draws, weights]
  Frozen noise_sd;  // [draws], in the units of y

  // Weights can trade places without changing the function, so chains are compared by what they
  // predict for training rows. This is the largest R-hat of that, or 0 without chains.
  double r_hat = 0;
  Index divergences = 0;
  bool converged = false;  // R-hat is below 1.05, or the variational fit stopped moving

  Tensor functions(const Tensor& x) const;    // [draws, rows], without the noise
  Prediction predict(const Tensor& x) const;  // their mean and variance
};

BayesianNetwork fit(const BayesianMlp& method, const Tensor& x, const Tensor& y);

}  // namespace reel::prob
