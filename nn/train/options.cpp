#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/nn/train/options.hpp>

namespace reel::nn {

void check_options(const TrainOptions& options, Index rows, Index validation_rows) {
  const auto require_size = [](std::string_view name, auto value) {
    if (value >= 0 && std::isfinite(value)) return;
    fail("train", "needs {} to be finite and not negative, got {}.", name, value);
  };
  require_size("epochs", options.epochs);
  require_size("batch_size", options.batch_size);
  require_size("learning_rate", options.learning_rate);
  require_size("weight_decay", options.weight_decay);
  require_size("l1", options.l1);
  require_size("l2", options.l2);
  require_size("clip_norm", options.clip_norm);
  require_size("patience", options.patience);
  if (rows == 0) fail("train", "needs at least one row of data.");
  if (options.patience > 0 && validation_rows == 0) {
    fail("train", "needs validation data to stop early. See `hold_out`.");
  }
}

}  // namespace reel::nn
