// The network of a PINN works with numbers near 1, whatever the units of the problem.
#pragma once

#include <reel/nn/layers/linear.hpp>
#include <reel/nn/physics/pinn/problem.hpp>

namespace reel::nn {

struct PinnNetwork {
  Mlp mlp;
  Frozen frequencies;    // of the Fourier features, [inputs, features]; may be undefined
  Frozen offset, scale;  // the output is offset + scale * mlp, each [outputs]
  Tensor unknowns;       // how far each has moved from its guess; undefined if there are none
  Frozen unknown_scale;  // the unit of that

  // Before any trial function. x starts with the coordinates, each [points, 1].
  Tensor operator()(const std::vector<Interval>& domain, const Tensors& x) const;

  // The unknown coefficients in the problem's units, repeated as [rows, unknowns].
  Tensor coefficients(const std::vector<double>& guesses, Index rows) const;
};

// One for each coordinate, and two for a periodic one.
Index input_count(const std::vector<Interval>& domain);

}  // namespace reel::nn
