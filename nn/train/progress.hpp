// One line on standard error, if that is a terminal, redrawn ten times a second at most.
#pragma once

#include <optional>
#include <reel/nn/train/options.hpp>

namespace reel::nn {

// For TrainOptions::monitor. The line goes when the last copy of the monitor does.
TrainMonitor progress_bar();

// Any thread may call these. A `total` of 0 means that it is not known.
void show_progress(Index done, Index total, std::string_view note, std::optional<double> value);
void clear_progress();

}  // namespace reel::nn
