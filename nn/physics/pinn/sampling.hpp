// Random points in the place where a term holds.
#pragma once

#include <reel/nn/physics/pinn/terms.hpp>

namespace reel::nn {

// Whether each of the points [points, coordinates] is in the problem's region: bool [points].
Tensor is_inside(const PinnProblem& problem, const Tensor& points);
Tensor points_inside(const PinnProblem& problem, const Tensor& points);  // the rows that are

// `count` points within `box`, which is the domain or a part of it. For data, they are rows of its
// table, without repeats.
Tensor draw_points(const PinnProblem& problem, const Term& term, std::vector<Interval> box,
                   Index count, Rng& rng);

// `count` of the candidates, without repeats, each with a chance in proportion to its `size`.
Tensor draw_by_size(const Tensor& candidates, const Tensor& size, Index count, Rng& rng);

}  // namespace reel::nn
