// k-means gives each point to the nearest centre, so it cuts across clusters that are long or of
// unequal size. A Gaussian mixture learns their shapes, and its density shows which points are odd.
#include <reel/apps/frame/demo.hpp>
#include <reel/apps/table/table.hpp>
#include <reel/engine/ops.hpp>
#include <reel/prob/latent/anomaly.hpp>
#include <reel/prob/latent/kmeans.hpp>
#include <reel/prob/latent/mixture.hpp>
#include <reel/prob/regression/cross_validation.hpp>
#include <reel/prob/regression/scaling.hpp>

namespace reel::app {
namespace {

using namespace prob;

// Two long clusters side by side, and a small round one.
Tensor draw_points(const Tensor& labels, Rng& rng) {
  const Tensor centres = matrix({{0, 0}, {1, 2}, {5, -2}});
  const Tensor spreads = matrix({{2.5, 0.35}, {2.5, 0.35}, {0.5, 0.5}});
  const Tensor upright =
      gather(centres, labels) + gather(spreads, labels) * rng.normal({labels.size(), 2});
  return matmul(upright, matrix({{0.8, 0.6}, {-0.6, 0.8}}));
}

// The share of points whose cluster is mostly of their own kind.
Tensor purity(const Tensor& found, const Tensor& labels) {
  return sum(max(matmul(transpose(one_hot(found, 10)), one_hot(labels, 3)), 1)) / labels.size();
}

Tensor share(const Tensor& flags) { return mean(cast(flags, DType::float64)); }

void run(Demo& demo) {
  Rng rng(demo.seed);
  const bool generated = demo.data.empty();
  const Tensor labels = rng.integers({demo.choose(400, 1500, 20000)}, 3);
  Tensor x = draw_points(labels, rng);
  Strings names{"x", "y"};
  if (!generated) {
    const Table table = demo.read_table(demo.data);
    names = table.numeric_names();
    if (names.size() < 2) fail(demo.data, "needs two numeric columns, got {}", names.size());
    x = table.matrix(names);
  }

  // The rows held out show what ordinary scores look like.
  const Fold fold = hold_out(x.shape(0), generated ? 0.5 : 0.25, rng);
  const Tensor train = gather(x, fold.train);
  const MixtureModel mixture = fit(GaussianMixture{.seed = demo.seed}, train);
  const Scaling scaling = standard_scaling(train);
  const KMeansModel kmeans =
      fit(KMeans{.clusters = mixture.weights.size(), .seed = demo.seed}, scaling(train));
  const Tensor by_mixture = mixture.classify(x), by_kmeans = kmeans.classify(scaling(x));
  const Tensor ordinary = mixture.anomaly_score(gather(x, fold.test));
  const auto is_odd = [&](const Tensor& points) {
    return tail_probability(mixture.anomaly_score(points), ordinary) <= 0.02;
  };

  const Tensor& history = mixture.history;
  demo.metric("components", static_cast<double>(mixture.weights.size()),
              generated ? exact(3) : "by the Bayesian information criterion");
  demo.metric("log_likelihood", -mean(ordinary), "per row held out");
  demo.metric("largest_fall", max(relu(slice(history, 0, 0, -1) - slice(history, 0, 1, to_end))),
              "of the likelihood in an EM step; exact 0");
  if (!mixture.converged) demo.distrust("Expectation-maximisation did not converge.");
  Tensor shown = x;
  if (generated) {
    const Tensor intruders = rng.uniform({200, 2}, -8, 8);
    demo.metric("kmeans_purity", purity(by_kmeans, labels));
    demo.metric("mixture_purity", purity(by_mixture, labels));
    demo.metric("false_alarms", share(is_odd(draw_points(labels, rng))), "aimed at 0.02");
    demo.metric("outliers_found", share(is_odd(intruders)), "of points scattered over the plane");
    shown = concat({x, intruders});
  }

  const auto scatter = [&](const char* title, const Tensor& points, const Tensor& classes,
                           const Strings& legend = {}) -> Plot& {
    return demo.report.plot(title, names[0], names[1])
        .classes(select(points, 1, 0), select(points, 1, 1), classes, legend);
  };
  demo.report.section("Clusters");
  scatter("k-means", x, by_kmeans);
  scatter("Gaussian mixture", x, by_mixture);
  demo.report.section("Fitting, and outliers");
  demo.report.plot("Expectation-maximisation", "iteration", "log likelihood per row")
      .history(history);
  scatter("Outliers", shown, cast(is_odd(shown), DType::int64), {"ordinary", "odd"})
      .caption(generated ? "200 scattered points were added. A point is odd if its density is "
                           "below that of 98% of ordinary ones."
                         : "A point is odd if its density is below that of 98% of held-out rows.");
}

const bool registered = add_demo({
    .name = "clusters",
    .topic = Topic::unsupervised,
    .question = "Clustering and anomalies",
    .data = "a table with two or more numeric columns",
    .run = run,
});

}  // namespace
}  // namespace reel::app
