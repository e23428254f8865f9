// What the linear methods share: the data as features, and its reduction to a small problem.
#pragma once

#include <reel/prob/regression/linear.hpp>
#include <reel/prob/regression/subsets.hpp>

namespace reel::prob {

// A matrix R with R'R = A'A and no more rows than columns: the R of a QR factorisation.
Tensor compress_rows(const Tensor& a);

// The least-squares problem z w = y in the axes of z = U diag(values) V'. There it is one equation
// for each axis: values[i] (V'w)[i] = projections[i].
struct Spectrum {
  Tensor values;       // [functions], decreasing; zero where they are lost in rounding
  Tensor v;            // [functions, functions]
  Tensor projections;  // U'y, and zero where the value is
  double rest = 0;     // the part of |y|^2 that no weights can fit
  Index rank = 0;

  // The weights that minimise |y - z w|^2 + penalty |w|^2, and what goes with them.
  Tensor weights(double penalty) const;
  Tensor fitted_parts(double penalty) const;  // of each projection: value^2 / (value^2 + penalty)
  double rss(double penalty) const;
  Tensor inverse_root(double penalty) const;  // S with S S' = pseudo-inverse(z'z + penalty I)

  Tensor null_space() const;  // [functions, functions - rank]
};

// Of `system` = [z y]. Values below `cutoff` times the largest count as zero.
Spectrum spectrum_of(const Tensor& system, double cutoff);

void require_penalty(std::string_view operation, std::optional<double> penalty);

// With an intercept, z and y are centred, which parts the intercept from the weights.
struct Design {
  Design(std::string_view operation, const Basis& basis, const Tensor& x, const Tensor& targets);

  Tensor compressed() const;  // [z y] in few rows
  Spectrum spectrum() const;

  // Adds the intercept. `root` times its transpose is the covariance of the weights.
  LinearModel model(const Tensor& weights, const Tensor& root, double noise_variance) const;

  Features features;
  Tensor z, y;
  double y_centre = 0;
  double rows = 0;
  double free_rows = 0;  // less one for the intercept
  double cutoff = 0;     // the relative size of rounding in z
};

}  // namespace reel::prob
