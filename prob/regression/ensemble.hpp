// Regression and classification by a deep ensemble (Lakshminarayanan and others, 2017) that needs
// no tuning. Each member holds out another fold of the rows, and stops when its loss there no
// longer falls. So every row is trained on, and the error bars come from errors on unseen rows.
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/train/history.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::prob {

struct NetworkEnsemble {
  Index classes = 0;  // if not 0, y holds labels from 0 to classes - 1
  Index members = 5;
  std::vector<Index> hidden{64, 64};  // the widths
  Index epochs = 0;                   // at most; 0 takes about 4,000 steps, and 10 epochs at least
  double learning_rate = 0.01;        // of Adam at its peak, from which it falls as a cosine
  double weight_decay = 0.1;
  std::uint64_t seed = 0;
  nn::TrainMonitor monitor;

  static constexpr Index least_rows = 10;
};

// It is trained in float32, and kept in float64.
struct EnsembleModel {
  // The model's variance is that between the members. With classes, this is of the one-hot label,
  // as for a LogisticModel.
  Prediction predict(const Tensor& x) const;

  constexpr auto fields() { return std::tie(x_scaling, y_scaling, members, noise, noise_network); }

  Scaling x_scaling, y_scaling;  // the second is undefined for classes
  std::vector<nn::Mlp> members;
  double noise = 0;                      // the mean squared held-out error, standardised
  std::optional<nn::Mlp> noise_network;  // how that varies with x, if it clearly does

  // These are not saved.
  std::vector<nn::History> histories;
  Tensor held_out_rows;
  Prediction held_out;  // of those rows, each by the one member that did not train on it
};

EnsembleModel fit(const NetworkEnsemble& method, const Tensor& x, const Tensor& y);

}  // namespace reel::prob
