// Squared distances from many points to some centres, and the k-means step that is made of them.
//
// They are sums of squared differences. The usual |x|^2 - 2 x.c + |c|^2 takes half the operations,
// but cancels when points are close together and far from the origin.
#pragma once

#include <reel/engine/tensor.hpp>

namespace reel::kernels {

// Everything is dense: `points` is [rows, width] and `centres` is [count, width], of one float
// dtype. The output is [count, rows].
void squared_distances(const View& points, const View& centres, const View& output);

// The rows are cut into groups with totals of their own, so the bits do not depend on the threads.
struct Nearest {
  View labels;     // int64 [rows]: the first of the nearest centres
  View distances;  // [rows]: squared
  View offsets;    // [groups, count, width]: the sum of point - centre over a centre's points
  View members;    // int64 [groups, count]
};
void find_nearest(const View& points, const View& centres, const Nearest& output);

}  // namespace reel::kernels
