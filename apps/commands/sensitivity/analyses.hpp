// The four ways in which `reel sensitivity` analyses one output, and shows what it found.
#pragma once

#include <reel/apps/frame/session.hpp>
#include <reel/prob/sensitivity/inputs.hpp>

namespace reel::app {

struct Study {
  Session& session;
  const prob::Inputs& inputs;
  std::string target;
  Tensor points, outputs;  // NaN for a failed run
};

// Each returns the inputs' importance.
Tensor by_saltelli(const Study& study);
Tensor by_surrogate(const Study& study);
Tensor by_morris(const Study& study);
Tensor by_lasso(const Study& study);

}  // namespace reel::app
