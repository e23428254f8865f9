// From a gradient to new parameters: penalties, clipping, weight decay and the optimiser's step.
#pragma once

#include <reel/nn/optim/gradient_descent.hpp>
#include <reel/nn/train/options.hpp>

namespace reel::nn {

// sum |w| and sum w^2 / 2, for a loss that penalises a part of its model.
Tensor l1_penalty(const Tensors& weights);
Tensor l2_penalty(const Tensors& weights);

// The length of all the tensors as one vector, and the same vector shortened to at most `limit`.
Tensor total_norm(const Tensors& gradients);
Tensors clip_by_norm(Tensors gradients, double limit);

// The state of whichever optimiser the options name. The first update creates it.
struct OptimizerState {
  std::optional<Adam> adam;
  std::optional<Sgd> sgd;
};

class Updater {
 public:
  Updater(const Tensors& parameters, const TrainOptions& options);

  // One element for each parameter that is not frozen.
  Tensors trainable(const Tensors& parameters) const;
  Tensors with_trainable(Tensors parameters, const Tensors& values) const;

  // New values of the trainable parameters, when the fraction `done` of the run is over.
  Tensors operator()(OptimizerState& state, const Tensors& values, const Tensors& gradients,
                     double done) const;

 private:
  TrainOptions options_;
  std::vector<std::size_t> trainable_;
  std::function<Tensors(OptimizerState&, const Tensors&, const Tensors&, const Tensor&)> step_;
};

}  // namespace reel::nn
