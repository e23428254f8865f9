// What the demos of a field u(x, t) share: solving it both ways, scoring and plotting.
#pragma once

#include <reel/apps/frame/demo.hpp>
#include <reel/nn/physics/pinn.hpp>

namespace reel::app {

struct Evolution {
  nn::PinnProblem problem;
  nn::PinnOptions options;
  Tensor x, t;                        // an even grid
  Tensor reference;                   // u on it, [t, x]; used only for scoring, as is --data
  std::function<Tensor()> classical;  // gives the same
  std::string published;              // to stand beside `relative_l2`
  std::string description;
};

void compare_methods(Demo& demo, const Evolution& evolution);

// A few steps with a small network, for --quick. It is not expected to be accurate.
nn::PinnOptions quick_pinn();

}  // namespace reel::app
