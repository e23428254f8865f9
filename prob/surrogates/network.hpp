// A small ensemble of networks, for few rows of a smooth function. Each member leaves out a fold of
// the rows. Those rows choose the weight decay, and their errors set the error bars.
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/ensemble.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct Networks {
  std::vector<Index> hidden{24};  // the widths of the tanh layers
  Index members = 5;
  Index iterations = 80;  // of L-BFGS, at each weight decay
  std::uint64_t seed = 0;
};

struct NetworkModel {
  // The model's variance is the spread of the members.
  Prediction predict(const Tensor& x) const;
  Tensor mean(const Tensor& x) const { return predict(x).mean; }

  Scaling x_scaling, y_scaling;
  nn::Ensemble<nn::Mlp> ensemble;
  double noise_variance = 0;  // from the errors on rows left out, in standardised units
  double weight_decay = 0;
};

NetworkModel fit(const Networks& method, const Tensor& x, const Tensor& y);

}  // namespace reel::prob
