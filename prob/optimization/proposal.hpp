// Choosing the next runs, in the unit cube and for an objective that is minimised.
#pragma once

#include <reel/prob/optimization/belief.hpp>
#include <reel/prob/optimization/optimizer.hpp>

namespace reel::prob {

struct Knowledge {
  GpModel objective;               // from the runs that succeeded
  std::optional<GpModel> success;  // if any failed
  Tensor failed, pending;          // points
};

Tensor propose(const Knowledge& knowledge, const OptimizerOptions& options, Rng& rng);  // one row

}  // namespace reel::prob
