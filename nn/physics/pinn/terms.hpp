// The loss of a PINN is a sum of terms. Equations, conditions and data are all the same thing here:
// a residual that should vanish at some points.
#pragma once

#include <reel/nn/optim/gauss_newton.hpp>
#include <reel/nn/physics/pinn.hpp>

namespace reel::nn {

struct Term : Condition {
  TermKind kind = TermKind::equation;
  Tensor table;  // of data: the coordinates and then the value, which its residual finds last in x
};

// The equations, then the conditions, then the data.
std::vector<Term> terms_of(const PinnProblem& problem);

// At points of shape [points, coordinates]. The result is [points, columns].
Tensor residual_at(const PinnProblem& problem, const FieldFunction& residual,
                   const PinnNetwork& network, const Tensor& points);

// For each term, its points and a factor for each column of its residual.
struct Collocation {
  Tensors points;
  Tensors factors;
};

// All residuals, with their factors, in one vector: by term, then by column, then by point.
Tensor weighted_residuals(const PinnProblem& problem, const std::vector<Term>& terms,
                          const PinnNetwork& network, const Collocation& batch);
Linearization linearize(const PinnProblem& problem, const std::vector<Term>& terms,
                        const PinnNetwork& network, const Collocation& batch);

Tensor root_mean_square(const Tensor& residual);  // of each column

}  // namespace reel::nn
