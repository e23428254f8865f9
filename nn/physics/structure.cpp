#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/linalg/spectral.hpp>
#include <reel/nn/physics/structure.hpp>

namespace reel::nn {

Tensor distance_matrix(const Tensor& points) {
  if (points.rank() < 2)
    fail("distance_matrix", "needs points [..., count, axes], got {}.", points.shape());
  return norm(unsqueeze(points, -2) - unsqueeze(points, -3), -1);
}

Tensor points_from_distances(const Tensor& distances, Index axes, Index refinements) {
  if (distances.rank() != 2 || distances.shape(0) != distances.shape(1) || axes < 1 ||
      axes > distances.shape(0)) {
    fail("points_from_distances",
         "needs distances [count, count] and 1 to count axes, got {} and {}.", distances.shape(),
         axes);
  }
  // Centring the rows and columns of -D^2 / 2 gives X X'.
  const Tensor symmetric = (distances + transpose(distances)) / 2;
  Tensor products = -square(symmetric) / 2;
  for (const int axis : {0, 1}) products -= mean(products, axis, Keep::axes);
  const auto [values, vectors] = linalg::truncated_eigh(products, axes);
  Tensor points = vectors * sqrt(relu(values));

  // Each point moves to the mean of its offsets from the others, stretched to their right lengths.
  for (Index i = 0; i < refinements; ++i) {
    const Tensor now = distance_matrix(points);
    const Tensor stretch = where(now > 0, symmetric / now, 0);
    points = mean(unsqueeze(stretch, 2) * (unsqueeze(points, 1) - points), 1);
  }
  return points;
}

// The orthogonal Procrustes problem: if X' Y = U S V', then U V' turns X nearest to Y.
Tensor superpose(const Tensor& points, const Tensor& target) {
  if (points.rank() != 2 || points.shape() != target.shape()) {
    fail("superpose", "needs two sets of points [count, axes], got {} and {}.", points.shape(),
         target.shape());
  }
  const Tensor centred = points - mean(points, 0), centre = mean(target, 0);
  const linalg::Svd parts = linalg::svd(matmul(transpose(centred), target - centre));
  return matmul(centred, matmul(parts.u, transpose(parts.v))) + centre;
}

}  // namespace reel::nn
