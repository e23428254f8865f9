// The backward loop of a solve: the chain rule through its steps, from the last to the first.
#pragma once

#include <reel/nn/physics/ode/stepper.hpp>

namespace reel::nn::ode {

// `seeds` has a row for each time. Fills `gradient` with that of y0, and then with those of the
// parameters that `program`, from System::pull_back_program, was made for.
void pull_back_steps(const System& system, const compiler::Program& program, const Problem& problem,
                     const Trail& trail, const double* seeds, std::span<double> gradient);

}  // namespace reel::nn::ode
