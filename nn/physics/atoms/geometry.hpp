// Functions of lengths and directions, from which a potential is built.
#pragma once

#include <reel/engine/random/rng.hpp>

namespace reel::nn {

// Real spherical harmonics of unit vectors [..., 3], as [..., (degree + 1)^2], to degree 2. Degree
// l has the 2l + 1 columns from l^2 on, which a rotation mixes only among themselves. They are
// scaled so that Y_l(a) . Y_l(b) is the Legendre polynomial P_l(a . b).
Tensor spherical_harmonics(const Tensor& directions, int degree);

// Of x = distance / cutoff. It falls from 1 at 0 to 0 at 1, where its first two derivatives vanish
// too, so forces and their slopes do not jump when a neighbour leaves.
Tensor smooth_cutoff(const Tensor& x);

// sin(n pi x) / x for n = 1 to `count`, on a new last axis (Gasteiger and others, 2020). x > 0.
Tensor bessel_basis(const Tensor& x, Index count);

// [count, 3, 3], uniform over all rotations.
Tensor random_rotations(Index count, Rng& rng);

}  // namespace reel::nn
