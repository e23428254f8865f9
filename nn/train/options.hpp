// What steers a training run, and what it tells while it runs.
#pragma once

#include <reel/engine/tensor.hpp>
#include <reel/nn/train/schedules.hpp>

namespace reel::nn {

struct TrainProgress {
  Index step = 0, steps = 0;  // done, and planned
  Index epoch = 0;            // whole epochs done
  bool ends_epoch = false;    // whether this step was the last of one
  double loss = 0;            // of this step's batch
};

// Called after each step; return false to stop.
using TrainMonitor = std::function<bool(const TrainProgress&)>;

enum class UpdateRule : std::uint8_t { adam, sgd };

struct TrainOptions {
  Index epochs = 100;
  Index batch_size = 128;  // 0 for all the rows, unshuffled
  double learning_rate = 1e-3;
  Schedule schedule;  // a constant rate if there is none
  UpdateRule rule = UpdateRule::adam;
  double momentum = 0.9;  // Adam's beta1

  double weight_decay = 0;  // w *= 1 - rate weight_decay, apart from the gradient, as in AdamW
  double l1 = 0;            // adds l1 sum |w| to what is minimised
  double l2 = 0;            // adds l2 / 2 sum w^2
  double clip_norm = 0;     // shortens a longer gradient to this; 0 for never
  Tensors frozen;           // left as they are, such as parameters(model.encoder)

  // With validation data.
  Index patience = 0;     // stop after this many epochs with no new best loss; 0 for never
  bool keep_best = true;  // end with the weights of the best epoch, not the last

  std::uint64_t seed = 0;
  TrainMonitor monitor;
};

// Throws if the options make no sense, alone or for this many rows.
void check_options(const TrainOptions& options, Index rows, Index validation_rows);

}  // namespace reel::nn
