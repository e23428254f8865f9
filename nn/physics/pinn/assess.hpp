// How far a trained PINN can be trusted.
#pragma once

#include <reel/nn/physics/pinn/loss.hpp>

namespace reel::nn {

// Fills in the solution's `residuals`, `amplification`, `unknowns` and `doubts`.
void assess(PinnSolution& solution, const PinnLoss& loss, double trusted, Rng& rng);

}  // namespace reel::nn
