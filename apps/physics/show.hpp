// How the demos and `reel solve` present a physics-informed network.
#pragma once

#include <reel/apps/frame/session.hpp>
#include <reel/nn/physics/pinn.hpp>

namespace reel::app {

// Solves with the session's seed and a progress line, and stops at Ctrl-C.
nn::PinnSolution train_pinn(const Session& session, const nn::PinnProblem& problem,
                            nn::PinnOptions options);

// The residual of each term, the loss curve, and any doubts.
void show_training(Session& session, const nn::PinnSolution& solution);

// Every combination of the values as a row, with the first coordinate running fastest.
Tensor grid_points(const Tensors& axes);

}  // namespace reel::app
