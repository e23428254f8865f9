// The record of a training run, and the explanation of one that stopped being finite.
#pragma once

#include <reel/nn/train/options.hpp>
#include <string>

namespace reel::nn {

struct History {
  // One for each epoch, as means over rows and without penalties. The training loss is taken while
  // the weights move, and in training mode.
  std::vector<double> train_loss, validation_loss;
  Index best_epoch = 0;  // the one with the lowest validation loss, counted from 1; 0 for none
  Index steps = 0;
  bool interrupted = false;  // by the monitor
  std::string eager_reason;  // why the loss could not be compiled, if so

  Index epochs() const { return std::ssize(train_loss); }
  double best_validation_loss() const { return validation_loss.at(best_epoch - 1); }
  bool add_validation_loss(double loss);  // true if it is the best so far
  bool is_over(const TrainOptions& options) const;
};

// Throws a NumericalError that starts with `event` and gives its cause: a row of `data` (among
// `rows`, if those are given), a weight, or the first op that makes a NaN when `repeat` runs.
[[noreturn]] void explain_not_finite(const std::string& event, const Tensors& data,
                                     const Tensor& rows, const Tensors& weights,
                                     const std::function<void()>& repeat);

}  // namespace reel::nn
