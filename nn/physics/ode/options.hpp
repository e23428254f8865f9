#pragma once

#include <limits>
#include <optional>
#include <reel/engine/shape.hpp>
#include <reel/nn/physics/ode/tableau.hpp>

namespace reel::nn {

enum class OdeGradient : std::uint8_t {
  through_steps,  // the chain rule, on the steps that were taken
  adjoint,        // a second ODE, solved backwards; it keeps nothing, but needs a reversible f
};

struct OdeOptions {
  Tableau method = dormand_prince();

  // Each step keeps the error of each element below absolute + relative |y|. The absolute tolerance
  // is by default a thousandth of the relative one, times the size of y if that is below 1.
  double relative_tolerance = 1e-6;
  std::optional<double> absolute_tolerance;

  double fixed_step = 0;  // if set, there is no error control: equal steps of at most this length
  double first_step = 0;  // 0 to choose one
  double max_step = std::numeric_limits<double>::infinity();  // so as not to miss a brief pulse
  Index max_steps = 100000;

  OdeGradient gradient = OdeGradient::through_steps;
  Index checkpoints = 0;  // states kept for the gradient; 0 for what fits 16 MB, from 8 to 256
};

}  // namespace reel::nn
