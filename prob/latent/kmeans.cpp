#include <algorithm>
#include <cmath>
#include <reel/engine/error.hpp>
#include <reel/engine/kernels/distances.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/regression/checks.hpp>
#include <reel/prob/regression/distances.hpp>

namespace reel::prob {
namespace {

struct Assignment {
  Tensor labels, distances;  // for each row; distances are squared
  Tensor offsets, sizes;     // for each centre: the sum of row - centre, and the number of rows
};

Assignment assign(const Tensor& x, const Tensor& centres) {
  const Index rows = x.shape(0), count = centres.shape(0);
  const Index groups = std::clamp<Index>(rows / std::max<Index>(2048, 16 * count), 1, 32);
  const Tensor labels = Tensor::allocate({DType::int64, {rows}});
  const Tensor distances = Tensor::allocate({x.dtype(), {rows}});
  const Tensor offsets = Tensor::allocate({x.dtype(), centres.shape().inserted(0, groups)});
  const Tensor members = Tensor::allocate({DType::int64, {groups, count}});
  kernels::find_nearest(dense(x).view(), dense(cast(centres, x.dtype())).view(),
                        {labels.view(), distances.view(), offsets.view(), members.view()});
  return {labels, distances, sum(offsets, 0), sum(members, 0)};
}

Assignment assign_new_rows(std::string_view operation, const Tensor& x, const Tensor& centres) {
  const Tensor rows = checked_inputs(operation, as_rows(operation, x, centres.shape(1)));
  return assign(cast(rows, std::max(rows.dtype(), centres.dtype())), centres);
}

// A centre without rows moves to the row that is worst served. If every row sits on a centre, it
// is not needed, and goes.
Tensor without_empty_clusters(const Tensor& x, const Tensor& centres, const Assignment& now) {
  const std::vector<Index> sizes = now.sizes.to_vector<Index>();
  Tensor distances = now.distances;
  Tensors kept;
  for (Index i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i] > 0) {
      kept.push_back(slice(centres, 0, i, i + 1));
    } else if (max(distances).item() > 0) {
      kept.push_back(gather(x, unsqueeze(argmax(distances), 0)));
      distances = minimum(distances, flatten(squared_distances(kept.back(), x)));
    }
  }
  return concat(kept);
}

KMeansModel lloyd(const KMeans& method, const Tensor& x, Tensor centres) {
  KMeansModel model;
  for (bool go_on = true;; ++model.iterations) {
    Assignment now = assign(x, centres);
    while (min(now.sizes).item() == 0) {
      centres = without_empty_clusters(x, centres, now);
      now = assign(x, centres);
      model.converged = false;
    }
    model.centres = centres;
    model.sizes = now.sizes;
    model.inertia = sum(now.distances).item();
    if (!std::isfinite(model.inertia)) {
      fail("k-means", "the squared distances overflow {}. Scale the data first.", x.dtype());
    }
    if (model.converged || !go_on || model.iterations >= method.max_iterations) return model;

    // Each centre moves to the mean of its rows, which lowers the inertia by size * move^2.
    const Tensor sizes = unsqueeze(cast(now.sizes, x.dtype()), 1);
    const Tensor moved = centres + now.offsets / sizes;
    const double gain = sum(sizes * square(moved - centres)).item();
    const double rounding = x.dtype() == DType::float32 ? 1e-12 : 1e-24;
    model.converged = gain <= std::max(method.tolerance, rounding) * model.inertia;
    centres = moved;
    go_on = !method.monitor || method.monitor();
  }
}

// Positions drawn in proportion to the weights; none if they are all zero.
std::vector<Index> draw_by_weight(const Tensor& weights, Index count, Rng& rng) {
  const std::vector<double> running = cumsum(cast(weights, DType::float64)).to_vector();
  std::vector<Index> drawn;
  if (running.back() == 0) return drawn;
  for (const double u : rng.uniform({count}).to_vector()) {
    drawn.push_back(std::ranges::lower_bound(running, u * running.back()) - running.begin());
  }
  return drawn;
}

KMeansModel best_of_restarts(const KMeans& method, const Tensor& x, Index clusters) {
  require_same_on_ranks("k-means", {x, indices({clusters, static_cast<Index>(method.seed)})});
  const auto restart = [&](Index i) -> KMeansModel {
    if (i > 0 && method.monitor && !method.monitor()) return {.inertia = HUGE_VAL};
    Rng rng = method_rng(method.seed + (static_cast<std::uint64_t>(i) << 40));
    return lloyd(method, x, kmeans_plus_plus(x, clusters, rng));
  };
  return std::ranges::min(map_over_ranks(std::max<Index>(method.restarts, 1), restart), {},
                          &KMeansModel::inertia);
}

// The number is chosen on a sample, since the silhouette compares all pairs.
Index clusters_by_silhouette(const KMeans& method, const Tensor& x) {
  const Tensor sample =
      gather(x, slice(method_rng(method.seed).permutation(x.shape(0)), 0, 0, 2000));
  Index best = 1;
  double best_score = -1;
  for (Index clusters = 2; clusters <= 10 && clusters < sample.shape(0); ++clusters) {
    const KMeansModel model = best_of_restarts(method, sample, clusters);
    if (model.centres.shape(0) < clusters) break;
    const double score = silhouette(sample, model.classify(sample));
    if (score > best_score) std::tie(best, best_score) = std::pair(clusters, score);
  }
  return best;
}

}  // namespace

// Each next centre is the best of a few rows, drawn by their squared distance to the nearest yet.
Tensor kmeans_plus_plus(const Tensor& x, Index clusters, Rng& rng) {
  const Tensor rows = dense(as_rows("kmeans_plus_plus", x));
  if (clusters < 1) fail("kmeans_plus_plus", "needs a cluster at least, got {}", clusters);
  const Index trials = 2 + static_cast<Index>(std::log(static_cast<double>(clusters)));
  Tensors centres{gather(rows, rng.integers({1}, rows.shape(0)))};
  Tensor nearest = flatten(squared_distances(centres[0], rows));
  while (std::ssize(centres) < clusters) {
    const std::vector<Index> drawn = draw_by_weight(nearest, trials, rng);
    if (drawn.empty()) break;
    const Tensor candidates = gather(rows, tensor(drawn));
    const Tensor outcomes = minimum(squared_distances(candidates, rows), nearest);
    const auto best = static_cast<Index>(argmin(sum(outcomes, 1)).item());
    centres.push_back(slice(candidates, 0, best, best + 1));
    nearest = select(outcomes, 0, best);
  }
  return concat(centres);
}

KMeansModel fit(const KMeans& method, const Tensor& x) {
  const Tensor rows = dense(checked_inputs("k-means", x));
  Index wanted = method.clusters;
  KMeansModel model;
  if (method.start.defined()) {
    const Tensor start = checked_inputs("k-means", method.start);
    if (wanted == 0) wanted = start.shape(0);
    if (start.shape() != Shape{wanted, rows.shape(1)}) {
      fail("k-means", "needs a start of shape [{}, {}], got {}", wanted, rows.shape(1),
           start.shape());
    }
    model = lloyd(method, rows, cast(start, rows.dtype()));
  } else {
    if (wanted < 0 || wanted > rows.shape(0)) {
      fail("k-means", "needs from 1 cluster to one for each row, got {} for {} rows", wanted,
           rows.shape(0));
    }
    if (wanted == 0) wanted = clusters_by_silhouette(method, rows);
    model = best_of_restarts(method, rows, wanted);
  }
  if (const Index found = model.centres.shape(0); found < wanted) {
    model.note = fmt::format("Only {} of the points {} distinct, too few for {} clusters.", found,
                             found == 1 ? "is" : "are", wanted);
  }
  return model;
}

Tensor KMeansModel::classify(const Tensor& x) const {
  return assign_new_rows("classify", x, centres).labels;
}

Tensor KMeansModel::anomaly_score(const Tensor& x) const {
  return sqrt(assign_new_rows("anomaly_score", x, centres).distances);
}

double silhouette(const Tensor& x, const Tensor& labels) {
  const Tensor rows = checked_inputs("silhouette", x);
  if (labels.shape() != Shape{rows.shape(0)} || min(labels).item() < 0) {
    fail("silhouette", "needs a label of 0 or more for each of {} rows", rows.shape(0));
  }
  const Tensor member = one_hot(labels, static_cast<Index>(max(labels).item()) + 1, rows.dtype());
  const Tensor sizes = sum(member, 0);
  if (sum(cast(sizes > 0, DType::int64)).item() < 2) fail("silhouette", "needs two clusters");
  const Tensor totals = matmul(sqrt(squared_distances(rows, rows)), member);
  const Tensor companions = matmul(member, sizes) - 1;
  const Tensor own = sum(totals * member, 1) / companions;
  const Tensor next = min(where((member == 0) & (sizes > 0), totals / sizes, HUGE_VAL), 1);
  const Tensor larger = maximum(own, next);
  return mean(where((companions > 0) & (larger > 0), (next - own) / larger, 0.0)).item();
}

}  // namespace reel::prob
