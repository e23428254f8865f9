// k-means: centres that minimise the squared distance from each row to its nearest one. Lloyd's
// iteration finds a local minimum, from the spread-out starts of k-means++ (Arthur and
// Vassilvitskii, 2007).
#pragma once

#include <functional>
#include <reel/engine/random/rng.hpp>

namespace reel::prob {

struct KMeans {
  Index clusters = 0;  // 0 picks from 2 to 10, by the silhouette
  Index restarts = 4;
  Index max_iterations = 300;
  // It stops when the centres' squared moves, summed over the rows, fall to this part of the
  // inertia. With 0 it stops when no row changes cluster.
  double tolerance = 1e-6;
  Tensor start;  // [clusters, inputs], in place of k-means++ and restarts
  std::uint64_t seed = 0;
  std::function<bool()> monitor;  // called after each iteration; return false to stop
};

struct KMeansModel {
  Frozen centres;      // [clusters, inputs]
  Frozen sizes;        // int64 [clusters]
  double inertia = 0;  // the sum of squared distances to the nearest centres
  Index iterations = 0;
  bool converged = false;
  std::string note;  // says so if the data has fewer distinct rows than the clusters asked for

  Tensor classify(const Tensor& x) const;       // int64 [rows]: the nearest centre
  Tensor anomaly_score(const Tensor& x) const;  // the distance to it
};

KMeansModel fit(const KMeans& method, const Tensor& x);

// Rows of x to start from. There are fewer than `clusters` only if x has no more distinct rows.
Tensor kmeans_plus_plus(const Tensor& x, Index clusters, Rng& rng);

// The mean of (b - a) / max(a, b), where a is a row's mean distance to the rest of its cluster and
// b to the next nearest cluster (Rousseeuw, 1987). Near 1 is good. It takes rows^2 memory.
double silhouette(const Tensor& x, const Tensor& labels);

}  // namespace reel::prob
