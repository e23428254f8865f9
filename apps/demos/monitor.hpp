#pragma once

#include <reel/apps/frame/session.hpp>
#include <reel/nn/train/options.hpp>

namespace reel::app {

// Shows a training run on the progress line, and stops it at Ctrl-C.
inline nn::TrainMonitor monitor(const std::string& name) {
  return [note = name + ": loss"](const nn::TrainProgress& now) {
    return Session::progress(now.step, now.steps, note, now.loss);
  };
}

}  // namespace reel::app
