// reel cluster: k-means or a Gaussian mixture, with outlier scores.
#include <fmt/format.h>

#include <cmath>
#include <reel/apps/frame/command.hpp>
#include <reel/apps/models/results.hpp>
#include <reel/engine/ops.hpp>
#include <reel/engine/random/method_rng.hpp>

namespace reel::app {
namespace {

constexpr Index rows_for_silhouette = 2000;  // it compares all pairs
constexpr double weak_silhouette = 0.25;

bool goes_on() { return Session::progress(0, 0, "clustering"); }

// One line for each column, since there are usually more columns than clusters.
void show_centres(Session& session, const Strings& names, const Tensor& centres,
                  const Tensor& labels) {
  const Index count = centres.shape(0);
  const Tensor sizes = scatter_add(ones_like(labels), labels, count);
  Strings header{"column"};
  Rows rows{Values{"(rows)"}};
  for (const std::string& name : names) rows.push_back({name});
  for (Index k = 0; k < count; ++k) {
    header.push_back(fmt::format("cluster {}", k));
    rows[0].emplace_back(select(sizes, 0, k));
    for (Index i = 0; i < std::ssize(names); ++i) rows[i + 1].emplace_back(centres.at({k, i}));
  }
  session.table("Centres", std::move(header), std::move(rows));
  session.set("centres", centres);
  session.set("sizes", sizes);
}

// NaN for a single cluster.
double silhouette_of_sample(const Tensor& z, const Tensor& labels, std::uint64_t seed) {
  const Tensor picks = slice(method_rng(seed).permutation(z.shape(0)), 0, 0, rows_for_silhouette);
  const Tensor some = gather(labels, picks);
  return min(some).item() < max(some).item() ? prob::silhouette(gather(z, picks), some) : NAN;
}

void plot_clusters(Session& session, const Inputs& data, const Tensor& z, const Outcome& outcome) {
  Strings axes = names_of(data.columns);
  Tensor places = data.x;
  if (axes.size() == 1) {
    axes.emplace_back("cluster");
    places = concat({places, unsqueeze(cast(outcome.cluster, DType::float64), 1)}, 1);
  } else if (axes.size() > 2 && z.shape(0) > 2) {
    axes = {"first principal component", "second principal component"};
    places = fit(prob::Pca{.components = 2}, z).transform(z);
  }
  const Tensor across = select(places, 1, 0);
  const Tensor up = select(places, 1, 1);
  session.report.plot("The clusters", axes[0], axes[1]).classes(across, up, outcome.cluster);
  session.report.plot("Outlier scores", axes[0], axes[1])
      .shaded_points(across, up, outcome.outlier_score, "score");
}

struct Cluster : Command {
  InputOptions input;
  std::optional<Index> k;
  std::string method = "kmeans";
  bool unscaled = false;

  Options options() override {
    Options all = input.options();
    all.push_back(Option("--k", k, "How many clusters. Default: the best up to 10").within(1));
    all.push_back(Option("--method", method, "Round clusters, or ellipses of any size")
                      .one_of({"kmeans", "gmm"}));
    all.emplace_back("--unscaled", unscaled, "Take distances in the columns' own units");
    return all;
  }

  void run(Session& session) override {
    const Inputs data = input.read(session);
    const prob::Scaling scaling = (unscaled ? prob::no_scaling : prob::standard_scaling)(data.x);
    const Tensor z = scaling(data.x);
    SavedModel model{data.columns};
    Tensor centres;
    const auto check = [&](const auto& fitted) {
      if (!fitted.note.empty()) session.warn(fitted.note);
      if (!fitted.converged) session.distrust("The clusters were still moving when it stopped.");
    };
    if (method == "kmeans") {
      const auto clusters =
          fit(prob::KMeans{.clusters = k.value_or(0), .seed = session.seed, .monitor = goes_on}, z);
      check(clusters);
      centres = scaling.restore(clusters.centres);
      model.fitted = ScaledKMeans{scaling, clusters};
      session.figure("k", centres.shape(0), k ? "" : "chosen by the silhouette");
      session.figure("inertia", clusters.inertia, "sum of squared distances to the centres");
    } else {
      const auto mixture = fit(
          prob::GaussianMixture{
              .components = k.value_or(0), .seed = session.seed, .monitor = goes_on},
          data.x);
      check(mixture);
      if (mixture.collapsed > 0) {
        session.warn("A cluster is flat: it has very few rows, or they repeat a value.");
      }
      centres = mixture.means;
      model.fitted = mixture;
      session.figure("k", centres.shape(0), k ? "" : "chosen by BIC");
      session.figure("log_likelihood", mixture.log_likelihood, "mean per row");
      session.figure("bic", mixture.bic, "lower is better");
    }

    const Outcome outcome = write_outcome(session, model, data.table, "clusters.csv");
    session.set("labels", outcome.cluster);
    session.set("outlier_scores", outcome.outlier_score);
    show_centres(session, names_of(data.columns), centres, outcome.cluster);
    const double silhouette = silhouette_of_sample(z, outcome.cluster, session.seed);
    if (!std::isnan(silhouette))
      session.figure("silhouette", silhouette, "1 for far apart, 0 for overlapping");
    if (method == "kmeans" && silhouette < weak_silhouette) {
      session.warn("The clusters overlap much. --method gmm tests whether there are any.");
    }
    if (session.wants_report()) plot_clusters(session, data, z, outcome);
    show_outliers(session, data, outcome.outlier_score,
                  method == "gmm" ? "minus the log density"
                  : unscaled      ? "the distance to the nearest centre"
                                  : "the distance to the nearest centre, in standard deviations");
    save_model(session, model);
  }
};

const bool registered = add_command<Cluster>({
    .name = "cluster",
    .summary = "Find groups of rows, and outliers",
    .example = "reel cluster apps/examples/minerals.csv --method gmm",
    .details = "Text columns are left out, and the others are scaled to variance 1. Clusters are "
               "numbered from 0.\nOnly gmm can find that there is just one.",
});

}  // namespace
}  // namespace reel::app
