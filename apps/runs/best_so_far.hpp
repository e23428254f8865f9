#pragma once

#include <cmath>
#include <reel/engine/tensor.hpp>

namespace reel::app {

// After each run, the least or greatest output until then. Failed runs are passed over.
inline std::vector<double> best_so_far(const Tensor& outputs, bool maximize = false) {
  std::vector<double> record = outputs.to_vector();
  for (double best = NAN; double& value : record) {
    value = best = maximize ? std::fmax(best, value) : std::fmin(best, value);
  }
  return record;
}

}  // namespace reel::app
