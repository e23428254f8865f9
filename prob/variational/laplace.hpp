// The Laplace approximation: the normal distribution that has the posterior's mode, and its
// curvature there. Both are taken in the free coordinates, Jacobians included.
#pragma once

#include <reel/prob/variational/approximation.hpp>
#include <reel/prob/variational/gaussian.hpp>

namespace reel::prob {

struct LaplaceOptions {
  Index draws = 1000;
};

struct LaplaceFit : Approximation {
  Gaussian gaussian;
  double laplace_evidence = 0;  // the log of the area under the matching bell curve
};

// If there is no mode, or the density is flat there, a NumericalError names the parameter.
LaplaceFit laplace(const Target& target, Rng& rng, const LaplaceOptions& options = {});

// `log_joint` takes a tree like `start` and returns one number. It may capture its data.
template <class LogJoint, class Tree>
LaplaceFit laplace(const LogJoint& log_joint, const Tree& start, Rng& rng,
                   const LaplaceOptions& options = {}) {
  return laplace(make_target(log_joint, start), rng, options);
}

}  // namespace reel::prob
