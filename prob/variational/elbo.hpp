// The ELBO's estimate, and what both stages of a variational fit share.
#pragma once

#include <reel/prob/variational/variational.hpp>

namespace reel::prob {

// A Gaussian as an offset from the standard normal, which it is when its parameters are zero: a
// shift, log sds and, for full rank, the entries below the diagonal.
Gaussian offset_gaussian(const Tensors& parameters);
AnyFamily gaussian_family(Index size, bool full_rank);

// [2 pairs, size]. Opposite draws cancel the noise in the gradient that is linear in them.
Tensor opposite_draws(Rng& rng, Index pairs, Index size);

// Some of the target's rows, and how many such batches make up the whole.
struct Batch {
  Tensor rows;  // undefined for all
  double weight = 1;
};

// The mean of log p - log q over the points that `noise` maps to. Derivatives reach `parameters`
// through those points, and `density_parameters`, which has the same values, through log q.
Tensor estimate_elbo(const BatchedTarget& target, const Batch& batch, const Gaussian& frame,
                     const AnyFamily& family, const Tensors& parameters,
                     const Tensors& density_parameters, const Tensor& noise);

// The largest change of a mean or an sd between two sets of points made from the same noise.
struct Change {
  double size = INFINITY;  // in sds
  std::string coordinate;
};
Change change_between(const Target& target, const Tensor& before, const Tensor& after);

// A mean-field Gaussian to start from. For fixed noise the ELBO is an ordinary smooth function,
// which L-BFGS climbs from afar and in any units (Giordano, Ingram and Broderick, 2024).
Gaussian find_frame(const BatchedTarget& target, Rng& rng, const VariationalOptions& options);

}  // namespace reel::prob
