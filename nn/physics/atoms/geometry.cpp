#include <cmath>
#include <numbers>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/atoms/geometry.hpp>

namespace reel::nn {

Tensor spherical_harmonics(const Tensor& directions, int degree) {
  if (directions.rank() == 0 || directions.shape(-1) != 3 || degree < 0 || degree > 2) {
    fail("spherical_harmonics", "needs unit vectors [..., 3] and degree 0, 1 or 2, got {} and {}.",
         directions.shape(), degree);
  }
  const Tensor x = select(directions, -1, 0), y = select(directions, -1, 1),
               z = select(directions, -1, 2);
  constexpr double root3 = std::numbers::sqrt3;
  Tensors columns{ones_like(x)};
  if (degree >= 1) columns.insert(columns.end(), {y, z, x});
  if (degree >= 2) {
    columns.insert(columns.end(), {root3 * x * y, root3 * y * z, 1.5 * z * z - 0.5, root3 * x * z,
                                   root3 / 2 * (x * x - y * y)});
  }
  return stack(columns, -1);
}

Tensor smooth_cutoff(const Tensor& x) {
  const Tensor inside = relu(1 - square(x));
  return inside * square(inside);
}

Tensor bessel_basis(const Tensor& x, Index count) {
  const Tensor column = unsqueeze(x, -1);
  return sin(column * (std::numbers::pi * (arange(count, x.dtype()) + 1))) * (1 / column);
}

// A uniform unit quaternion (w, v) gives R = (2 w^2 - 1) I + 2 v v' + 2 w [v]x, where [v]x is the
// matrix of the cross product with v.
Tensor random_rotations(Index count, Rng& rng) {
  const Tensor draws = rng.normal({count, 1, 4});
  const Tensor unit = draws / norm(draws, -1, Keep::axes);
  const Tensor w = slice(unit, -1, 0, 1), v = slice(unit, -1, 1, 4);
  const Tensor generators = matrix(
      {{0, 0, 0, 0, 0, -1, 0, 1, 0}, {0, 0, 1, 0, 0, 0, -1, 0, 0}, {0, -1, 0, 1, 0, 0, 0, 0, 0}});
  const Tensor cross = reshape(matmul(v, generators), {count, 3, 3});
  return (2 * square(w) - 1) * eye(3) + 2 * transpose(v) * v + 2 * w * cross;
}

}  // namespace reel::nn
