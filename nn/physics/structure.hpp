// From points to the distances between them, and back. Distances fix a structure only up to a
// shift, a rotation and a reflection.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::nn {

// [..., count, axes] -> [..., count, count].
Tensor distance_matrix(const Tensor& points);

// Centred points [count, axes] whose distances come near these [count, count]. Classical scaling
// is exact if such points exist. Each refinement then lowers the sum of squared misfits (SMACOF).
Tensor points_from_distances(const Tensor& distances, Index axes = 3, Index refinements = 20);

// `points` after the shift, rotation and reflection that bring them nearest to `target`.
Tensor superpose(const Tensor& points, const Tensor& target);

}  // namespace reel::nn
