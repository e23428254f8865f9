#include <algorithm>
#include <reel/engine/error.hpp>
#include <reel/engine/ops.hpp>
#include <reel/nn/physics/pinn/sampling.hpp>

namespace reel::nn {
namespace {

constexpr Index most_attempts = 400;
constexpr int bisections = 50;

Tensor uniform_points(const std::vector<Interval>& box, Index count, Rng& rng) {
  Tensors columns;
  for (const Interval& side : box) columns.push_back(rng.uniform({count, 1}, side.low, side.high));
  return concat(columns, 1);
}

Tensor rows_where(const Tensor& points, const Tensor& chosen) {
  const std::vector<Index> flags = chosen.to_vector<Index>();
  std::vector<Index> rows;
  for (Index row = 0; row < std::ssize(flags); ++row) {
    if (flags[row] != 0) rows.push_back(row);
  }
  return gather(points, tensor(rows));
}

// Calls `some` until it has given enough rows.
Tensor collect(Index count, const Term& term, const std::function<Tensor()>& some) {
  Tensors parts;
  for (Index found = 0; found < count; found += parts.back().shape(0)) {
    if (std::ssize(parts) == most_attempts) {
      fail("PINN", "finds too few points for '{}'. Does the region meet the box, and fill enough?",
           term.name);
    }
    parts.push_back(some());
  }
  return slice(concat(parts), 0, 0, count);
}

// The edge is somewhere between a point inside and one outside, and bisection finds it. The pairs
// come from a wider box, so as to reach where the region touches a side.
Tensor some_edge_points(const PinnProblem& problem, const std::vector<Interval>& box, Index count,
                        Rng& rng) {
  std::vector<Interval> wider;
  for (const Interval& side : box) {
    const double margin = (side.high - side.low) / 5;
    wider.push_back({side.low - margin, side.high + margin});
  }
  const Tensor points = uniform_points(wider, 4 * count, rng);
  const Tensor inside = is_inside(problem, points);
  Tensor in = rows_where(points, inside);
  Tensor out = rows_where(points, !inside);
  const Index pairs = std::min(in.shape(0), out.shape(0));
  in = slice(in, 0, 0, pairs);
  out = slice(out, 0, 0, pairs);
  if (pairs == 0) return in;
  for (int i = 0; i < bisections; ++i) {
    const Tensor middle = (in + out) / 2;
    const Tensor moves_in = unsqueeze(is_inside(problem, middle), 1);
    in = where(moves_in, middle, in);
    out = where(moves_in, out, middle);
  }
  for (int axis = 0; axis < std::ssize(box); ++axis) {
    const Tensor x = select(in, 1, axis);
    const double rounding = 1e-12 * (box[axis].high - box[axis].low);
    in = rows_where(in, (x >= box[axis].low - rounding) & (x <= box[axis].high + rounding));
  }
  return in;
}

}  // namespace

Tensor is_inside(const PinnProblem& problem, const Tensor& points) {
  if (!problem.region) return ones({points.shape(0)}, DType::boolean);
  const Tensor level = flatten(problem.region(split(points, 1, points.shape(1))));
  if (level.size() != points.shape(0)) {
    fail("PINN", "needs a region that gives one value for each of {} points, got {}.",
         points.shape(0), level.size());
  }
  return is_floating(level.dtype()) ? level <= 0 : level != 0;
}

Tensor points_inside(const PinnProblem& problem, const Tensor& points) {
  return rows_where(points, is_inside(problem, points));
}

Tensor draw_points(const PinnProblem& problem, const Term& term, std::vector<Interval> box,
                   Index count, Rng& rng) {
  if (term.kind == TermKind::data) {
    return gather(term.table, slice(rng.permutation(term.table.shape(0)), 0, 0, count));
  }
  for (const auto& [axis, value] : term.fixed) box[axis] = {value, value};
  if (!problem.region) return uniform_points(box, count, rng);
  return collect(count, term, [&] {
    if (term.on_edge) return some_edge_points(problem, box, count, rng);
    return points_inside(problem, uniform_points(box, 2 * count, rng));
  });
}

// Each candidate waits an exponential time at its rate, and the first to arrive are kept.
Tensor draw_by_size(const Tensor& candidates, const Tensor& size, Index count, Rng& rng) {
  const Tensor arrival = -log(rng.uniform(size.shape())) / size;
  return gather(candidates, slice(argsort(arrival), 0, 0, count));
}

}  // namespace reel::nn
